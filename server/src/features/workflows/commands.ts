// A workflow as a slash command, and as the target of a session.
import type { AgentParts } from '../../agent/active-run.ts';
import type { Need } from '../../agent/feature.ts';
import type { Command, Leader } from '../../agent/slash-command.ts';
import { headOf } from '../../text/cap.ts';
import { sourceOf, type Listed } from './catalogue.ts';
import { hintOf, paramsFromText } from './params.ts';
import type { Records } from './records.ts';
import { checked, leadOf } from './starting.ts';

const MAX_DESCRIPTION_CHARACTERS = 200;

export async function leaderOf(parts: AgentParts, records: Records, listed: Listed, need: Need): Promise<Leader> {
  const text = { source: sourceOf(listed), path: listed.path };
  const workflow = await checked(parts, text, need);
  return { params: workflow.params, lead: (given) => leadOf(parts, records, { ...text, workflow, given }, need) };
}

/** A target gets every prompt, so one with no params only takes it as the word to start. */
export function commandOf(parts: AgentParts, records: Records, listed: Listed, need: Need, isTarget: boolean): Command {
  const { name, problem, description = 'Run this workflow' } = listed;
  return {
    name,
    description: headOf(
      (problem ? `Cannot be used. ${problem}` : description).replaceAll(/\s+/g, ' ').trim(),
      MAX_DESCRIPTION_CHARACTERS,
    ),
    argumentHint: hintOf(listed.params) || undefined,
    isFromPlugin: listed.origin === 'plugin',
    async invoke(typed) {
      const { params, lead } = await leaderOf(parts, records, listed, need);
      return { lead: lead(isTarget && params.length === 0 ? {} : paramsFromText(name, params, typed)) };
    },
  };
}
