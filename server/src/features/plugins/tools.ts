// Plugins' tools, as the agent sees any others. They are known from the record, so only a call starts a process.
import * as z from 'zod';
import { ResultFile } from '../../../../protocol/methods/tools.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Execution, Tool, ToolContext, ToolOutput } from '../../agent/tool.ts';
import { entryPath, type InstalledPlugin, type PluginTool } from '../../config/plugins.ts';
import { describeTool } from '../../tools/outside/describe.ts';
import { withFiles } from '../../tools/outside/files.ts';
import { askPlugin } from './process.ts';

const DEFAULT_SECONDS = 300;
export const SCHEMA_REMEDY = 'Simplify it.';

const Answer = z.object({ text: z.string(), files: z.array(ResultFile) });

/** `*` stops at a slash, so an id with a scope's would escape every pattern. No package's name has a plus. */
export function toolIdOf(packageName: string, toolName: string): string {
  return `plugin:${packageName.replace('/', '+')}/${toolName}`;
}

export class PluginTools {
  readonly #parts: () => AgentParts;
  readonly #made = new WeakMap<InstalledPlugin, Tool[]>();
  /** The calls that are under way. */
  readonly #calls = new Set<{ slot: string }>();

  constructor(parts: () => AgentParts) {
    this.#parts = parts;
  }

  of(plugin: InstalledPlugin): Tool[] {
    const tools = this.#made.get(plugin) ?? (plugin.tools ?? []).map((tool) => this.#toolOf(plugin, tool));
    this.#made.set(plugin, tools);
    return tools;
  }

  isCalling({ slot }: InstalledPlugin): boolean {
    return [...this.#calls].some((call) => call.slot === slot);
  }

  #toolOf(plugin: InstalledPlugin, given: PluginTool): Tool {
    return {
      id: toolIdOf(plugin.name, given.name),
      ...describeTool({ category: plugin.name, ...given }, SCHEMA_REMEDY),
      kind: 'call',
      prepare: (input, context) => ({
        kind: 'call',
        input,
        readOnly: given.readOnly,
        run: (execution) => this.#call(plugin, given.name, input, context, execution),
      }),
    };
  }

  async #call(
    plugin: InstalledPlugin,
    name: string,
    input: Record<string, unknown>,
    { sessionId, root, variables, config }: ToolContext,
    execution: Execution,
  ): Promise<ToolOutput> {
    const { home, supervisor, log } = this.#parts();
    const { callId: id, runId, signal } = execution;
    const call = { id, sessionId, runId, tool: toolIdOf(plugin.name, name), name, input };
    const launch = { supervisor, log, signal, folder: root, variables: { ...variables, PWD: root } };
    const timeoutMs = (config.plugins?.call_timeout_s ?? DEFAULT_SECONDS) * 1000;
    const use = { slot: plugin.slot };
    this.#calls.add(use);
    try {
      const watch = { timeoutMs, output: (text: string) => execution.progress(text) };
      const answer = await askPlugin({ entry: entryPath(home, plugin), call }, Answer, launch, watch);
      if ('text' in answer) return await withFiles({ text: answer.text }, answer.files, signal);
      const doubt = 'The effects are unknown: check them before trying again.';
      return {
        failed: true,
        text: answer.isCut ? `${plugin.name} failed. ${answer.problem} ${doubt}` : answer.problem,
      };
    } finally {
      this.#calls.delete(use);
    }
  }
}
