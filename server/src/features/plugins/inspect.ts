// Whether a package that npm has fetched is a working plugin, and what it brings.
import { existsSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, extname, join, relative, resolve } from 'node:path';
import * as z from 'zod';
import { CairnError, hasCode } from '../../../../protocol/errors.ts';
import type { PluginKind } from '../../../../protocol/plugin-kinds.ts';
import { commandsOn } from '../../config/command-files.ts';
import { HookSettings } from '../../config/hooks.ts';
import { valueAt } from '../../config/keys.ts';
import { readAgents } from '../../config/named-agents.ts';
import { PluginTool, type InstalledPlugin } from '../../config/plugins.ts';
import { namesOn, type Shelf } from '../../config/shelves.ts';
import { YamlFile } from '../../config/yaml-file.ts';
import { headOf } from '../../text/cap.ts';
import { describeTool } from '../../tools/outside/describe.ts';
import { isWithin, realPath } from '../../workspace/paths.ts';
import { askPlugin, type Launch } from './process.ts';
import { SCHEMA_REMEDY, toolIdOf } from './tools.ts';

const MAX_TOOLS = 100;
const MAX_DESCRIPTION_CHARACTERS = 300;
const MAX_PROBLEM_CHARACTERS = 1000;

const Manifest = z.looseObject({ version: z.string().max(256), description: z.string().optional().catch(undefined) });
const Described = z.object({
  tools: z.array(PluginTool).min(1, 'the list is empty').max(MAX_TOOLS, `a package may have ${MAX_TOOLS}`),
});

type Brought = Pick<InstalledPlugin, 'contents' | 'tools' | 'hooks'>;

const mistake = (message: string): CairnError => new CairnError('config_invalid', message);

/** `launch.folder` is the package's slot. `toolIds` are the built-in tools. */
export async function inspect(
  name: string,
  { kind, entryField, entry: expected }: PluginKind,
  launch: Launch,
  toolIds: readonly string[],
): Promise<InstalledPlugin> {
  const folder = join(launch.folder, 'node_modules', name);
  const manifest = Manifest.parse(JSON.parse((await readFile(join(folder, 'package.json'), 'utf8')).trimStart()));
  const { version, description } = manifest;
  try {
    const declared = valueAt(manifest, entryField.split('.'));
    if (typeof declared !== 'string' || !declared)
      throw mistake(`Its package.json must have "${entryField}": the path of ${expected}.`);
    const entry = resolve(folder, declared);
    if (!existsSync(entry) || !isWithin(realPath(folder), realPath(entry)))
      throw mistake(`"${entryField}" names ${declared}, which is not in the package.`);
    if (statSync(entry).isDirectory() === (kind === 'tools')) throw mistake(`"${entryField}" must name ${expected}.`);
    const brought = kind === 'tools' ? await toolsIn(name, entry, launch) : filesIn(entry, toolIds);
    if (Object.keys(brought.contents).length === 0) throw mistake(`"${entryField}" must name ${expected}.`);
    return {
      name,
      kind,
      version,
      description: description && headOf(description.replaceAll(/\s+/g, ' '), MAX_DESCRIPTION_CHARACTERS),
      installedAt: new Date().toISOString(),
      slot: basename(launch.folder),
      entry: relative(launch.folder, entry),
      ...brought,
    };
  } catch (cause) {
    if (!hasCode(cause, 'config_invalid', 'invalid_params', 'too_large')) throw cause;
    // The folder is about to go, so a path is of use only from the package on.
    const problem = headOf(cause.message.replaceAll(folder, name), MAX_PROBLEM_CHARACTERS).replace(/(?<![.?])$/, '.');
    throw new CairnError('entrypoint_missing', `${name} ${version} has no entry that works. ${problem}`, { cause });
  }
}

async function toolsIn(name: string, entry: string, launch: Launch): Promise<Brought> {
  const answer = await askPlugin({ entry }, Described, launch);
  if ('problem' in answer) throw mistake(answer.problem);
  const { tools } = answer;
  for (const tool of tools) {
    describeTool(tool, SCHEMA_REMEDY);
    if (tools.find((it) => it.name === tool.name) !== tool) throw mistake(`Two of its tools are named ${tool.name}.`);
  }
  return { tools, contents: { tools: tools.map((tool) => toolIdOf(name, tool.name)) } };
}

function filesIn(entry: string, toolIds: readonly string[]): Brought {
  const shelf = (part: string): Shelf => ({ folder: join(entry, part) });
  const hooks = new YamlFile(join(entry, 'hooks.yaml')).parse(HookSettings);
  const found = {
    skills: namesOn(shelf('skills')).filter((name) => existsSync(join(entry, 'skills', name, 'SKILL.md'))),
    commands: commandsOn(shelf('commands'), entry, []).map(({ name }) => name),
    agents: readAgents(shelf('agents'), entry, [], toolIds).map((agent) => {
      if ('problem' in agent) throw mistake(agent.problem);
      return agent.name;
    }),
    workflows: namesOn(shelf('workflows')).flatMap((it) => (/\.ya?ml$/i.test(it) ? basename(it, extname(it)) : [])),
    hooks: Object.entries(hooks).flatMap(([when, list]) => list.map(({ command }) => `${when} \`${command}\``)),
  };
  return { hooks, contents: Object.fromEntries(Object.entries(found).filter(([, names]) => names.length > 0)) };
}
