import { readFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import type { Command } from 'commander';
import { ageOf } from '../../../../../protocol/age.ts';
import { CairnError } from '../../../../../protocol/errors.ts';
import { OUTCOME_STATUS } from '../../../../../protocol/outcomes.ts';
import type { DispatchFlags, Outcome, Progress } from '../../../fleet/dispatch.ts';
import type * as Fleet from '../../../fleet/index.ts';
import { examples, type AddCommand, type Context } from '../../context.ts';
import { withFollowFlags, type FollowFlags } from '../../follow-run.ts';
import { collectNamed, wholeNumber } from '../../parsers.ts';
import { followProposal } from '../sessions/worktrees.ts';
import { withQueue, withWorkFlags } from './flags.ts';
import { withFleet } from './load.ts';

const JSON_HELP = 'print JSON lines, of which the last is the result';

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

function showProgress({ stdout, stderr }: Context, fleet: typeof Fleet, json?: boolean): (progress: Progress) => void {
  return (progress) => {
    if (json) return stdout.json(progress);
    if (progress.type === 'dispatch')
      return stderr.line(
        `Dispatch ${progress.id}: ${count(progress.total, 'job')}, on ${progress.queue ?? 'this machine'}.`,
      );
    const job = `#${progress.number} ${progress.name}`;
    if (progress.type === 'started')
      return stderr.line(`${job}  running${progress.attempt > 1 ? `, attempt ${progress.attempt}` : ''}`, 'dim');
    const { finished, total, changedFiles, sessionId, notes = [] } = progress;
    const facts = [changedFiles && `${count(changedFiles, 'file')} changed`, sessionId && `session ${sessionId}`];
    stdout.line(
      [`[${finished}/${total}] ${job}`, fleet.describeVerdict(progress), ...facts].filter(Boolean).join('  '),
    );
    for (const note of notes) stderr.line(note, 'yellow');
  };
}

function conclude(context: Context, outcome: Outcome, json?: boolean): void {
  const { stdout, stderr } = context;
  const { id, total, finished, passed, queue, jobs } = outcome;
  const isOver = finished === total;
  context.setStatus(OUTCOME_STATUS[isOver ? (passed === total ? 'completed' : 'failed') : 'cancelled']);
  // Each job's own line had these.
  const brief = jobs.map(({ evidence: _evidence, steps: _steps, ...job }) => job);
  if (json) return stdout.json({ type: 'result', ...outcome, jobs: brief });
  stderr.line(`${passed} of ${total} passed.`);
  if (jobs.some(({ verdict }) => verdict === 'approval_required')) {
    const remedy = queue
      ? `in the workers' config, or start them with --yes`
      : 'in your config, or dispatch with --yes';
    stderr.line(`Nobody can approve a call during a job. Allow it ${remedy}.`);
  }
  if (jobs.some(({ bundle }) => bundle)) stderr.line(`To review a job's changes: cairn dispatch apply ${id} NUMBER`);
  if (!isOver)
    stderr.line(`${queue ? 'The workers go on. To follow them' : 'To run the rest'}: cairn dispatch attach ${id}`);
}

async function apply(context: Context, id: string, number: number | undefined, flags: ApplyFlags): Promise<void> {
  const { home } = context.host;
  const { dispatch, changed } = await withFleet(context, (fleet) => {
    const found = fleet.readDispatch(home, id);
    return { dispatch: found, changed: fleet.readReports(home, found).filter(({ bundle }) => bundle) };
  });
  const report = changed.find((it) => (number === undefined ? changed.length === 1 : it.number === number));
  if (!report?.bundle) {
    const list = changed.map((it) => `\n  ${it.number}  ${it.name}`).join('');
    const problem = list
      ? `Give the number of a job that has changes:${list}`
      : 'No job of it has brought back changes.';
    throw new CairnError('invalid_params', problem);
  }
  const checkout = flags.isPlaced ? undefined : dispatch.jobs[report.number - 1]?.checkout;
  const proposal = await context.client.call('bundle/apply', {
    workspace: checkout ? pathToFileURL(checkout).href : context.workspace(),
    data: await readFile(report.bundle, 'base64'),
    title: dispatch.title,
    approveAll: flags.yes,
  });
  await followProposal(context, proposal, flags);
}

type ApplyFlags = FollowFlags & { yes?: boolean; isPlaced?: boolean };

export const addDispatch: AddCommand = (program, context) => {
  const { stdout, stderr } = context;
  const dispatch = withWorkFlags(
    program
      .command('dispatch')
      .description('send one prompt or workflow to many repositories, each in a fresh clone')
      .argument('[repository...]', 'a checkout or a URL, perhaps followed by #REF')
      .option('--prompt <text>', 'what an agent is to do in each')
      .option('--workflow <file-or-name>', 'or a workflow: a YAML file here, or a name that each job looks up')
      .option('--param <name=value>', 'a param of the workflow (repeatable)', collectNamed)
      .option('--repos <file>', 'more repositories, one on each line')
      .option('--ref <ref>', "for those that name none (default: a checkout's HEAD, a URL's default branch)")
      .option('-m, --model <provider/model>', "instead of the workers' own"),
  )
    .option('--json', JSON_HELP)
    .addHelpText(
      'after',
      examples(
        'cairn dispatch --yes --prompt "Move to Node 22" ../api ../web',
        'cairn dispatch --workflow audit.yaml --repos repos.txt',
      ),
    )
    .action((names: string[], flags: DispatchFlags & { json?: boolean }) =>
      withFleet(context, async (fleet, surroundings) => {
        const given = { ...flags, names, workspace: context.workspace() };
        const outcome = await fleet.sendDispatch(surroundings, given, showProgress(context, fleet, flags.json));
        conclude(context, outcome, flags.json);
      }),
    );
  const command = (name: string, description: string, example: string): Command =>
    dispatch
      .command(name)
      .description(description)
      .addHelpText('after', examples(`cairn dispatch ${name} ${example}`));

  for (const [name, description] of [
    ['attach', 'go on with a dispatch that was interrupted, or show one that is over'],
    ['cancel', 'withdraw the jobs that have no result yet'],
  ] as const) {
    withQueue(command(name, description, 'ID').argument('<dispatch>', 'its id'))
      .option('--json', JSON_HELP)
      .action((id: string, _: unknown, self: Command) =>
        withFleet(context, async (fleet, surroundings) => {
          const { queue, json } = self.optsWithGlobals<{ queue?: string; json?: boolean }>();
          const given = { id, queue, cancel: name === 'cancel' };
          const outcome = await fleet.attachDispatch(surroundings, given, showProgress(context, fleet, json));
          conclude(context, outcome, json);
          if (given.cancel && outcome.finished === outcome.total) context.setStatus(0);
        }),
      );
  }

  command('list', 'list dispatches, the newest first', '--json')
    .option('--json', 'print an array')
    .action(async ({ json }: { json?: boolean }) => {
      const all = await withFleet(context, (fleet) => fleet.listDispatches(context.host.home));
      if (json) return stdout.json(all);
      if (all.length === 0) stderr.line('Nothing was dispatched yet.');
      for (const { id, createdAt, finished, total, passed, title } of all)
        stdout.line(`${id}  ${ageOf(createdAt).padStart(4)}  ${finished}/${total} back, ${passed} passed  ${title}`);
    });

  withFollowFlags(command('apply', "bring a job's changes to your checkout, through the usual review", 'ID 2'))
    .argument('<dispatch>', 'its id')
    .argument('[number]', "the job's, unless only one has changes", wholeNumber(1, 1000))
    .option('--yes', 'approve them, except edits to .cairn/ and .git/')
    .action((id: string, number: number | undefined, flags: ApplyFlags, self: Command) =>
      apply(context, id, number, { ...flags, isPlaced: self.optsWithGlobals().workspace !== undefined }),
    );
};
