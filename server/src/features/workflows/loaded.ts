// What is loaded once a workflow is there to read or run.
export { listWorkflows, workflowNamed } from './catalogue.ts';
export { commandOf, leaderOf } from './commands.ts';
export { eventHandlers } from './events.ts';
export { inspectingHandlers } from './inspecting.ts';
export { launchingHandlers } from './launching.ts';
export { WorkflowStage } from './stage.ts';
