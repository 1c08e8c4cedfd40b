// A workflow as a slash command, and as the target of a session.
import type { AgentParts } from '../../agent/active-run.ts';
import type { Need } from '../../agent/feature.ts';
import type { Command } from '../../agent/slash-command.ts';
import { headOf } from '../../text/cap.ts';
import { sourceOf, type Listed } from './catalogue.ts';
import { hintOf, paramsFromText } from './params.ts';
import type { Records } from './records.ts';
import { checked, leadOf } from './starting.ts';

const MAX_DESCRIPTION_CHARACTERS = 200;

/** A target gets every prompt, so one with no params only takes it as the word to start. */
export function commandOf(parts: AgentParts, records: Records, listed: Listed, need: Need, isTarget: boolean): Command {
  const { name, path, problem, description = 'Run this workflow' } = listed;
  return {
    name,
    description: headOf(
      (problem ? `Cannot be used. ${problem}` : description).replaceAll(/\s+/g, ' ').trim(),
      MAX_DESCRIPTION_CHARACTERS,
    ),
    argumentHint: hintOf(listed.params) || undefined,
    async invoke(typed) {
      const text = { source: sourceOf(listed), path };
      const workflow = await checked(parts, text, need);
      const given = isTarget && workflow.params.length === 0 ? {} : paramsFromText(name, workflow.params, typed);
      return { lead: leadOf(parts, records, { ...text, workflow, given }, need) };
    },
  };
}
