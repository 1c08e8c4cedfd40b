// `cairn automations create` and `edit`.
import type { Result } from '../../../../../protocol/methods.ts';
import { examples, type AddCommand, type Context } from '../../context.ts';
import { wholeNumber } from '../../parsers.ts';
import { collect } from '../../run-flags.ts';
import { settingsOf, taskOf, withDefinitionFlags, type DefinitionFlags } from './definition-flags.ts';
import { AUTOMATION_HELP, showBriefly } from './showing.ts';
import { triggerOf, wrongFlags } from './trigger-flags.ts';

interface CreateFlags extends DefinitionFlags {
  paused?: boolean;
  requestId?: string;
}

interface EditFlags extends DefinitionFlags {
  name?: string;
  revision?: number;
  newSecret?: boolean;
}

/** They change nothing by themselves. */
const ASIDE = ['json', 'revision', 'host', 'workspace'];

async function announce(context: Context, automation: Result<'automation/create'>, json?: boolean): Promise<void> {
  const { client, stdout, stderr, host } = context;
  const { secret, webhookPath, trigger } = automation;
  if (json) return stdout.json(automation);
  showBriefly(stdout, automation);
  if (secret) {
    const url = host.remote?.url ?? (await client.call('host/status', {})).url ?? '';
    stdout.line(`  webhook  ${url}${webhookPath}`);
    stdout.line(`  secret   ${secret}`);
    stderr.line(
      'Keep the secret now: it is not shown again. Send it as a bearer token, or give it to GitHub or GitLab.',
    );
  }
  const { items } = await client.call('automation/sources', {});
  const needs = items.find(({ kind }) => kind === trigger.kind)?.needs;
  if (needs) stderr.line(`It cannot fire yet. ${needs}`, 'yellow');
}

export const addDefining: AddCommand = (automations, context) => {
  const { client } = context;

  const create = automations
    .command('create')
    .description('create one in this folder')
    .argument('<name>', 'what to call it')
    .argument('[prompt]', 'what the agent is to do')
    .option('--paused', 'it does not fire until you resume it')
    .option('--request-id <id>', 'a repeat with the same id gives the same automation')
    .addHelpText(
      'after',
      examples(
        'cairn automations create audit "Check for new advisories" --weekly mon,fri --at 09:00',
        'cairn automations create triage "Label this issue" --webhook --edits none',
        "cairn automations create links --workflow check-links --files 'docs/**/*.md'",
      ),
    );
  withDefinitionFlags(create).action(async (name: string, prompt: string | undefined, flags: CreateFlags) => {
    const { paused, requestId, json } = flags;
    if ([prompt, flags.prompt, flags.promptFile, flags.workflow].filter((it) => it !== undefined).length !== 1)
      throw wrongFlags(
        'After the name, give one prompt, or --prompt-file, or --workflow. Put a prompt or a glob in quotes.',
      );
    const made = await client.call('automation/create', {
      ...settingsOf(flags),
      name,
      trigger: triggerOf(flags),
      task: await taskOf({ prompt, ...flags }),
      workspace: context.workspace(),
      paused,
      requestId,
    });
    await announce(context, made, json);
  });

  const edit = automations
    .command('edit')
    .description('change what the options name, and nothing else')
    .argument('<automation>', AUTOMATION_HELP)
    .option('--name <name>', 'rename it')
    .option('--revision <number>', 'refuse unless it is still at this revision, from "show"', wholeNumber(1))
    .option('--new-secret', "replace its webhook's secret")
    .addHelpText('after', examples('cairn automations edit audit --at 07:30 --no-until --revision 2'));
  withDefinitionFlags(edit)
    .optionsGroup('Taking away:')
    .option('--no-start', 'the start')
    .option('--no-count', 'the count')
    .option('--no-until', 'the end')
    .option('--no-from', 'the filter on the sender')
    .option('--no-subject', 'the filter on the subject')
    .option('--no-agent', 'the agent')
    .option('--no-model', 'the model')
    .option('--no-mail-to', 'all recipients')
    .option('--unset-param <name>', 'a param (repeatable)', collect)
    .action(async (automationId: string, flags: EditFlags) => {
      const { name, revision, newSecret, json } = flags;
      if (Object.keys(flags).every((flag) => ASIDE.includes(flag)))
        throw wrongFlags('Name what to change, as in --at 07:30. --help lists the options.');
      const old = await client.call('automation/get', { automationId });
      const trigger = triggerOf(flags, old.trigger);
      if (newSecret && trigger.kind !== 'webhook') throw wrongFlags(`"${old.name}" has no webhook, and so no secret.`);
      const edited = await client.call('automation/edit', {
        ...settingsOf(flags),
        automationId: old.id,
        // The task and the trigger go whole, so they must not undo an edit that came after they were read.
        expectedRevision: revision ?? old.revision,
        name,
        trigger,
        task: await taskOf(flags, old.task),
        newSecret,
      });
      await announce(context, edited, json);
    });
};
