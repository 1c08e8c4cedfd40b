// For editors. The build writes them to dist/schemas.
import * as z from 'zod';
import { AgentDefinition } from './agents.ts';
import { ConfigLayer } from './schema.ts';
import { WorkflowFile } from './workflows.ts';

const options = { io: 'input', target: 'draft-7' } as const;

export const JSON_SCHEMAS = {
  config: z.toJSONSchema(ConfigLayer.meta({ title: "Cairn's config" }), options),
  agent: z.toJSONSchema(AgentDefinition.partial({ name: true }).meta({ title: 'A Cairn agent' }), options),
  workflow: z.toJSONSchema(WorkflowFile.meta({ title: 'A Cairn workflow' }), options),
};
