// Bringing back the changes of a worktree or a bundle: as calls of the usual file tools, so that they get the usual review.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Result } from '../../../../protocol/methods.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Runner } from '../../agent/runner.ts';
import { ownReply } from '../../agent/stage.ts';
import type { Caller } from '../../api/handler.ts';
import { lenderOf } from '../../api/runs.ts';
import { BRINGING_BACK } from '../../ledger/event-types.ts';
import type { CallPart } from '../../models/model.ts';
import { copyEntries, gitWith } from '../../workspace/repository.ts';
import { compare, isPending, merged, type Compared } from './comparing.ts';
import { worktreeOf } from './places.ts';

type Step = [tool: string, input: { path: string } & Record<string, string>];

/** Edits that follow one another are one review. */
const ORDER = ['read_file', 'edit_file', 'write_file', 'delete_file', 'run_command'];
const WRITING_TOOLS = ['files/edit_file', 'files/write_file', 'files/delete_file', 'shell/run_command'];

const plain = (text: string): string => text.replaceAll('\r\n', '\n');

/** The lines from the first change to the last, and as many around them as it takes to occur once. */
function replacement(before: string, after: string): { old_text: string; new_text: string } {
  const [old, fresh] = [before.split(/(?<=\n)/), after.split(/(?<=\n)/)];
  const shorter = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === fresh[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const whole = plain(before);
  for (let around = 1; ; around *= 2) {
    const cut = (lines: string[]): string =>
      lines.slice(Math.max(0, head - around), lines.length - tail + around).join('');
    const sought = plain(cut(old));
    if (whole.indexOf(sought) === whole.lastIndexOf(sought)) return { old_text: cut(old), new_text: cut(fresh) };
  }
}

/** Windows has no such bit. In these folders every change asks, and `--yes` would approve a command. */
const canChangeMode = (path: string): boolean => process.platform !== 'win32' && !/(^|\/)\.(cairn|git)\//i.test(path);

/** No file tool sets a mode. A command is shown before it runs, and a rewind takes it back. */
function modeSteps(files: Compared[]): [tool: string, input: object][] {
  return [...Map.groupBy(files, ({ isExecutable }) => (isExecutable ? '+x' : 'a-x'))].map(([mode, group]) => {
    const words = group.map(({ path }) => `'./${path.replaceAll("'", `'\\''`)}'`);
    return ['run_command', { command: `chmod ${mode} ${words.join(' ')}` }];
  });
}

interface Plan {
  steps: Step[];
  setsMode?: boolean;
  /** Why some or all of the change is left out. */
  reason?: string;
}

function plan({ path, base, original, worktree, modeChanged }: Compared): Plan {
  if (base === undefined || original === undefined || worktree === undefined)
    return { steps: [], reason: 'it is a binary file, a link, or too large to review' };
  const after = merged(base, worktree, original);
  if (after === undefined) return { steps: [], reason: 'conflict: both changed it in the same place' };
  // What the original has deleted has no mode.
  const setsMode = modeChanged && after !== null && canChangeMode(path);
  const mode = {
    setsMode,
    reason: modeChanged && !setsMode ? 'whether it is executable must be set by hand' : undefined,
  };
  if (after === original) return { steps: [], ...mode };
  // With "./", a name that starts with ~ is no home folder.
  const named = { path: path.startsWith('~') ? `./${path}` : path };
  if (after === null) return { steps: [['delete_file', named]] };
  const write: Step = ['write_file', { ...named, content: after }];
  if (original === null) return { steps: [write], ...mode };
  if (original === '') return { steps: [['read_file', named], write], ...mode };
  if (plain(original) === plain(after)) return { steps: [], reason: 'only its line endings changed' };
  return { steps: [['edit_file', { ...named, ...replacement(original, after) }]], ...mode };
}

export interface Proposal {
  workspace: string;
  compared: Compared[];
  /** What could not even be compared. */
  leftOut?: Result<'worktree/apply'>['leftOut'];
  title: string;
  /** Where the changes are from, in words. */
  source: string;
  approveAll?: boolean;
  alwaysAsk?: boolean;
  /** Called before the run starts, with its session and the files that it will write. */
  offering?: (sessionId: string, paths: string[]) => Promise<void>;
}

export async function propose(
  { ledger: { db, sessions, events } }: AgentParts,
  runner: Runner,
  caller: Caller,
  { workspace, compared, leftOut: skipped = [], title, source, approveAll, alwaysAsk, offering }: Proposal,
): Promise<Result<'worktree/apply'>> {
  const plans = compared.filter(isPending).map((file) => ({ ...file, ...plan(file) }));
  const leftOut = [...skipped, ...plans.flatMap(({ path, reason }) => (reason ? { path, reason } : []))];
  const calls = [...plans.flatMap(({ steps }) => steps), ...modeSteps(plans.filter(({ setsMode }) => setsMode))]
    .toSorted(([a], [b]) => ORDER.indexOf(a) - ORDER.indexOf(b))
    .map(([name, input], at): CallPart => ({ type: 'call', id: `call_${at}`, name, arguments: JSON.stringify(input) }));
  if (calls.length === 0) return { leftOut };

  // A session of its own: no other is busy with it, and no model's context fills with these texts.
  const { id } = sessions.create(workspace, { title: `Bring back: ${title}` });
  const offered = plans.filter(({ steps, worktree }) => steps.length > 0 && worktree !== null).map(({ path }) => path);
  await offering?.(id, offered);

  const startedAt = new Date().toISOString();
  const asked = alwaysAsk ? WRITING_TOOLS : [];
  const toolModes = Object.fromEntries(asked.map((tool) => [`local:${tool}`, 'ask' as const]));
  const settings = { model: BRINGING_BACK, pins: { toolModes }, approveAll, startedAt, workspace };
  const text = leftOut.map(({ path, reason }) => `Left out ${path}: ${reason}.`).join('\n');
  return db.durably(() => {
    const runId = runner.start(id, undefined, settings, lenderOf(caller));
    events.append(id, runId, { type: 'prompt', text: `Bring back the changes of ${source}.`, settings });
    if (text) events.append(id, runId, { type: 'notice', level: 'warning', text });
    events.append(id, runId, ownReply(BRINGING_BACK, calls));
    return { run: { sessionId: id, runId }, leftOut };
  });
}

export async function bringBack(
  parts: AgentParts,
  runner: Runner,
  caller: Caller,
  sessionId: string,
  approval: Pick<Proposal, 'approveAll' | 'alwaysAsk'>,
): Promise<Result<'worktree/apply'>> {
  const session = parts.ledger.sessions.get(sessionId);
  const place = worktreeOf(parts.home, session);
  return propose(parts, runner, caller, {
    workspace: place.original,
    compared: await compare(parts, gitWith(caller.environment.variables), place),
    title: session.title || session.id,
    source: place.folder,
    ...approval,
    async offering(id, paths) {
      await mkdir(join(place.offers, id), { recursive: true });
      await copyEntries(place.folder, join(place.offers, id), paths);
    },
  });
}
