// What is loaded once a workflow is there to read or run.
export { listWorkflows, workflowNamed } from './catalogue.ts';
export { commandOf } from './commands.ts';
export { workflowHandlers } from './handlers.ts';
export { WorkflowStage } from './stage.ts';
