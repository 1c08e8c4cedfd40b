// Skills: their names and descriptions are in the prompt, and a tool or a slash command loads one.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { SURE_ROOM, type Audience, type Feature } from '../../agent/feature.ts';
import { brokenCommand, type Command } from '../../agent/slash-command.ts';
import { defineTool, type Tool } from '../../agent/tool.ts';
import { namesOn } from '../../config/shelves.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import type { Section } from '../../ledger/runs.ts';
import { headOf } from '../../text/cap.ts';
import { suggest } from '../../text/nearest.ts';
import { withArguments } from '../../text/placeholders.ts';
import { tokensIn } from '../../text/tokens.ts';
import { WorkspaceError } from '../../workspace/workspace.ts';
import { skillFinder, type FindSkills, type Skill } from './catalogue.ts';

export const SKILL_TOOL = 'local:skills/use_skill';

const PART = 'Skills';
const HEADING = 'Skills. When a task fits one, load it with use_skill before you begin, and follow it:';
const MAX_BODY_CHARACTERS = 40_000;
const MAX_LISTED_ENTRIES = 50;
/** What descriptions are cut to, in turn, until the list fits. */
const DESCRIPTION_LENGTHS = [Infinity, 300, 100, 0];

export function skillsFeature(home: string, ledger: Ledger): Feature {
  const findSkills = skillFinder(home);
  const tool = skillTool(findSkills);
  /** By run, so that a run's tools stay the same, and the folders are not read at each step. */
  const known = new Map<string, Skill[]>();

  function skillsOf({ sessionId, runId }: Audience): Skill[] {
    const kept = known.get(runId ?? '');
    if (kept) return kept;
    const { skills } = findSkills(sessionId && ledger.sessions.find(sessionId)?.workspace, []);
    for (const id of known.keys()) if (!ledger.runs.isActive(id)) known.delete(id);
    if (runId) known.set(runId, skills);
    return skills;
  }

  return {
    tools: (audience) => (skillsOf(audience).some(({ isManual }) => !isManual) ? [tool] : []),
    readable: (audience) => skillsOf(audience).map(({ folder }) => folder),

    async sections({ root, config }, room, isOffered) {
      const { skills, broken, warnings } = findSkills(root, config.files.secrets);
      const listed = skills.filter(({ isManual }) => !isManual);
      const problems = [
        ...warnings,
        ...broken.map(({ name, problem }) => `The skill "${name}" cannot be used. ${problem}`),
      ];
      return [
        ...(listed.length > 0 && isOffered(SKILL_TOOL) ? [await sectionOf(listed, room)] : []),
        ...problems.map((warning) => ({ name: PART, text: '', warning })),
      ];
    },

    commands(config, root) {
      const { skills, broken } = findSkills(root, config.files.secrets);
      return [
        ...skills.map(commandOf),
        ...broken.map(({ name, problem, isFromPlugin }) => ({ ...brokenCommand(name, problem), isFromPlugin })),
      ];
    },
  };
}

async function sectionOf(skills: Skill[], room: () => Promise<number>): Promise<Section> {
  const listOf = (some: Skill[], length: number): string =>
    [
      HEADING,
      ...some.map(({ name, description }) => `- ${name}${length > 0 ? `: ${headOf(description, length)}` : ''}`),
    ].join('\n');
  const whole = listOf(skills, Infinity);
  const limit = tokensIn(whole) > SURE_ROOM / 2 ? (await room()) / 2 : Infinity;
  const length = DESCRIPTION_LENGTHS.find((it) => tokensIn(listOf(skills, it)) <= limit) ?? 0;
  if (length === Infinity) return { name: PART, text: whole };
  let shown = skills;
  while (tokensIn(listOf(shown, length)) > limit) shown = shown.slice(0, Math.floor(shown.length * 0.9));
  const loss = shown === skills ? 'their descriptions are cut' : `it is told of only ${shown.length}, by name`;
  const warning = `This model's window is too small for ${skills.length} skills, so ${loss}. /NAME still loads any of them.`;
  return { name: PART, text: listOf(shown, length), warning };
}

function skillTool(findSkills: FindSkills): Tool {
  return defineTool({
    id: SKILL_TOOL,
    kind: 'chore',
    description: "Load a skill's instructions.",
    input: z.strictObject({ name: z.string().min(1).max(200) }),
    prepare({ name }, { root, config }) {
      const skills = findSkills(root, config.files.secrets).skills.filter(({ isManual }) => !isManual);
      const skill = skills.find((it) => it.name === name);
      if (skill) return { kind: 'chore', run: async () => ({ text: render(skill) }) };
      const names = skills.map((it) => it.name);
      throw new WorkspaceError(`There is no skill "${name}". ${names.length > 0 ? suggest(name, names) : ''}`.trim());
    },
  });
}

function commandOf(skill: Skill): Command {
  const { name, description, argumentHint, isFromPlugin } = skill;
  // A skill's text is full of shell scripts, whose `$1` is their own.
  const invoke = (given: string): { expansion: string } => ({
    expansion: withArguments(`Follow this skill.\n\n${render(skill)}`, given, { numbered: false }),
  });
  return { name, description, argumentHint, isFromPlugin, invoke };
}

function render({ name, folder, body }: Skill): string {
  const entries = entriesOf(folder).filter((entry) => entry !== 'SKILL.md');
  const more = entries.length > MAX_LISTED_ENTRIES ? ', …' : '';
  return [
    `<skill name="${name}">\n${headOf(body, MAX_BODY_CHARACTERS)}\n</skill>`,
    body.length > MAX_BODY_CHARACTERS && `It is cut here. Read the rest in ${join(folder, 'SKILL.md')}.`,
    entries.length > 0 &&
      `Its relative paths start at ${folder}, which holds: ${entries.slice(0, MAX_LISTED_ENTRIES).join(', ')}${more}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** Two levels deep. No link is followed. */
function entriesOf(folder: string): string[] {
  return namesOn({ folder }).flatMap((name) => {
    const path = join(folder, name);
    const isFolder = lstatSync(path, { throwIfNoEntry: false })?.isDirectory();
    return isFolder ? namesOn({ folder: path }).map((inner) => `${name}/${inner}`) : name;
  });
}
