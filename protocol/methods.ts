// The method table. Validation, the typed client and the reference all derive from it.
import type * as z from 'zod';
import { agentMethods } from './methods/agents.ts';
import { askingMethods } from './methods/asking.ts';
import { automationMethods } from './methods/automations.ts';
import { blockMethods } from './methods/blocks.ts';
import { changeMethods } from './methods/changes.ts';
import { commandMethods } from './methods/commands.ts';
import { commitMethods } from './methods/commits.ts';
import { configMethods } from './methods/config.ts';
import { contextMethods } from './methods/context.ts';
import { fileMethods } from './methods/files.ts';
import { hostMethods } from './methods/host.ts';
import { mcpMethods } from './methods/mcp.ts';
import { httpMethods } from './methods/http.ts';
import { inboxMethods } from './methods/inbox.ts';
import { linkMethods } from './methods/links.ts';
import { mediaMethods } from './methods/media.ts';
import { memoryMethods } from './methods/memory.ts';
import { modelMethods } from './methods/models.ts';
import { pluginMethods } from './methods/plugins.ts';
import { processMethods } from './methods/processes.ts';
import { projectMethods } from './methods/projects.ts';
import { replayMethods } from './methods/replay.ts';
import { runMethods } from './methods/runs.ts';
import { sessionMethods } from './methods/sessions.ts';
import { sharingMethods } from './methods/sharing.ts';
import { toolMethods } from './methods/tools.ts';
import { waitMethods } from './methods/waits.ts';
import { workflowMethods } from './methods/workflows.ts';
import { worktreeMethods } from './methods/worktrees.ts';

export const methods = {
  ...hostMethods,
  ...sessionMethods,
  ...runMethods,
  ...commandMethods,
  ...contextMethods,
  ...waitMethods,
  ...toolMethods,
  ...mcpMethods,
  ...agentMethods,
  ...modelMethods,
  ...askingMethods,
  ...processMethods,
  ...configMethods,
  ...projectMethods,
  ...fileMethods,
  ...changeMethods,
  ...worktreeMethods,
  ...commitMethods,
  ...sharingMethods,
  ...linkMethods,
  ...replayMethods,
  ...blockMethods,
  ...memoryMethods,
  ...httpMethods,
  ...workflowMethods,
  ...pluginMethods,
  ...automationMethods,
  ...inboxMethods,
  ...mediaMethods,
};

export type MethodName = keyof typeof methods;

export function isMethod(name: string): name is MethodName {
  return Object.hasOwn(methods, name);
}

export type Params<M extends MethodName> = z.infer<(typeof methods)[M]['params']>;
export type Result<M extends MethodName> = z.infer<(typeof methods)[M]['result']>;
