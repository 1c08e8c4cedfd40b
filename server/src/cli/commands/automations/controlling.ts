// `cairn automations pause`, `resume`, `run`, `stop`, `archive` and `discuss`.
import { CairnError, hasCode } from '../../../../../protocol/errors.ts';
import type { Occurrence } from '../../../../../protocol/methods/automations.ts';
import type { Session } from '../../../../../protocol/resources.ts';
import { examples, type AddCommand, type Context } from '../../context.ts';
import { withFollowFlags, type FollowFlags } from '../../follow-run.ts';
import { showSession } from '../../sessions.ts';
import { runAndFollow } from './following.ts';
import { AUTOMATION_HELP, showBriefly, showOccurrence } from './showing.ts';

interface Flags {
  json?: boolean;
}

const CHANGES = [
  ['pause', 'stop it firing; an occurrence under way goes on'],
  ['resume', 'let it fire again; what it missed does not run'],
  ['archive', 'end it for good, with the occurrence under way; its history stays'],
] as const;

async function print({ client, stdout }: Context, occurrence: Occurrence, { json }: Flags): Promise<void> {
  if (json) return stdout.json(occurrence);
  const { timeZone } = await client.call('automation/get', { automationId: occurrence.automationId });
  showOccurrence(stdout, timeZone, occurrence);
}

async function discuss({ client }: Context, given: string): Promise<Session> {
  const automation = await client.call('automation/get', { automationId: given }).catch((error: unknown) => {
    if (!hasCode(error, 'not_found')) throw error;
  });
  if (automation && !automation.latest)
    throw new CairnError(
      'not_found',
      `"${automation.name}" has not run yet. Try: cairn automations run ${automation.id}`,
    );
  return client.call('automation/discuss', { occurrenceId: automation?.latest?.id ?? given });
}

export const addControlling: AddCommand = (automations, context) => {
  const { client, stdout, stderr } = context;

  withFollowFlags(automations.command('run'))
    .description('start an occurrence now, and follow it until it ends or needs you')
    .argument('<automation>', AUTOMATION_HELP)
    .option('-d, --detach', 'print the occurrence and leave; it goes on')
    .addHelpText('after', examples('cairn automations run audit'))
    .action(async (automationId: string, flags: FollowFlags & { detach?: boolean }) => {
      if (flags.detach) await print(context, await client.call('automation/run', { automationId }), flags);
      else await runAndFollow(context, automationId, flags);
    });

  automations
    .command('stop')
    .description('end the occurrence that is under way, with no retry')
    .argument('<automation>', AUTOMATION_HELP)
    .option('--json', 'print the occurrence')
    .addHelpText('after', examples('cairn automations stop audit'))
    .action(async (automationId: string, flags: Flags) =>
      print(context, await client.call('automation/stop', { automationId }), flags),
    );

  for (const [verb, description] of CHANGES) {
    automations
      .command(verb)
      .description(description)
      .argument('<automation>', AUTOMATION_HELP)
      .option('--json', 'print the automation')
      .addHelpText('after', examples(`cairn automations ${verb} audit`))
      .action(async (automationId: string, { json }: Flags) => {
        const automation = await client.call(`automation/${verb}`, { automationId });
        if (json) stdout.json(automation);
        else showBriefly(stdout, automation);
      });
  }

  automations
    .command('discuss')
    .description("fork an occurrence's conversation into a session of your own")
    .argument('<automation-or-occurrence>', 'an automation stands for its latest occurrence')
    .option('--json', 'print the new session')
    .addHelpText('after', examples('cairn automations discuss audit'))
    .action(async (given: string, { json }: Flags) => {
      const session = await discuss(context, given);
      showSession(context, session, json);
      if (!json) stderr.line(`[To go on: cairn chat --session ${session.id}]`, 'dim');
    });
};
