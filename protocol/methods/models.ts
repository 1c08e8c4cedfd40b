import * as z from 'zod';
import { Failure } from '../resources.ts';
import { Empty, WorkspaceUri, type Method } from './define.ts';

export const ProviderType = z.enum([
  'openai-compatible',
  'openai',
  'anthropic',
  'google',
  'ollama',
  'vscode',
  'scripted',
]);
export type ProviderType = z.infer<typeof ProviderType>;

/** A provider as set-up describes it, before it is in config. */
export const ProviderDraft = z.object({
  name: z.string().regex(/^[\w.-]+$/, 'may hold letters, digits, ".", "_" and "-"'),
  type: ProviderType,
  baseUrl: z.string().optional(),
  keyVariable: z.string().optional().describe("Config's `api_key_env`"),
});
export type ProviderDraft = z.infer<typeof ProviderDraft>;

export const Preset = ProviderDraft.extend({
  label: z.string(),
  asksUrl: z.boolean().describe('`baseUrl` is only an example or a default'),
  key: z.enum(['required', 'optional', 'none']),
  keyUrl: z.string().optional().describe('Where users get a key'),
  hasKey: z.boolean().describe("The client's environment holds one already"),
});
export type Preset = z.infer<typeof Preset>;

export { ASSUMED_WINDOW } from '../assumed-window.ts';

export const Capabilities = z
  .object({
    tools: z.boolean().describe('It can call tools'),
    images: z.boolean().describe('It can see images'),
    pdfs: z.boolean().describe('It takes a PDF as it is, and not only its text'),
    reasoning: z.boolean().describe('It takes a reasoning effort'),
  })
  .partial()
  .describe('One that is absent is unknown');
export type Capabilities = z.infer<typeof Capabilities>;

export const ModelInfo = z.object({
  id: z.string().describe('provider/model'),
  provider: z.string(),
  scripted: z.boolean().optional(),
  unlisted: z
    .object({ nearest: z.string().optional().describe("The provider's model that it may be a slip for") })
    .optional()
    .describe("Config names it, but its provider's list of models does not"),
  contextWindow: z.number().optional().describe('When absent, it is taken as 128,000'),
  capabilities: Capabilities.optional(),
  price: z.object({ input: z.number(), output: z.number() }).optional().describe('US dollars per million tokens'),
});
export type ModelInfo = z.infer<typeof ModelInfo>;

export const modelMethods = {
  'model/current': {
    summary: 'Names the model that a new session would use, without asking any server.',
    scope: 'read',
    params: z.object({
      workspace: WorkspaceUri.optional(),
      model: z.string().optional().describe('A choice to check. One that a run would refuse is an error.'),
    }),
    result: z.object({ model: z.string().optional() }),
  },
  'model/list': {
    summary:
      'Lists the models of each provider that is in config or has its usual key variable set, and the lent ones.',
    scope: 'read',
    params: z.object({
      workspace: WorkspaceUri.optional(),
      lent: z.boolean().optional().describe('With false, lent models are left out'),
    }),
    result: z.object({
      items: z.array(ModelInfo),
      problems: z.array(Failure.extend({ provider: z.string() })).describe('Providers that could not be asked'),
    }),
  },
  'provider/presets': {
    summary: 'Lists the providers that set-up offers.',
    scope: 'read',
    params: Empty,
    result: z.object({ items: z.array(Preset) }),
  },
  'provider/test': {
    summary: "Lists a provider's models or, given one, makes a small call to it. Nothing is stored.",
    scope: 'admin',
    params: z.object({
      provider: ProviderDraft,
      key: z.string().optional().describe('The key to try'),
      model: z.string().optional(),
    }),
    result: z.object({ models: z.array(z.string()) }),
  },
  'provider/save': {
    summary: "Writes a provider to the user's config, and makes one of its models the default.",
    scope: 'admin',
    params: z.object({ provider: ProviderDraft, model: z.string().min(1) }),
    result: z.object({ model: z.string().describe('provider/model') }),
  },
} satisfies Record<string, Method>;
