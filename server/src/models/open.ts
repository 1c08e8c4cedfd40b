// From a model's name to something that can be asked. Each wire format is loaded on first use.
import { join, resolve } from 'node:path';
import { CairnError } from '../../../protocol/errors.ts';
import type { Environment } from '../../../protocol/methods/host.ts';
import type { Pins } from '../../../protocol/resources.ts';
import type { AgentDefinition } from '../config/agents.ts';
import type { ModelSettings } from '../config/models.ts';
import { mergeOptions, mergeSettings, policiesOf } from '../config/policies.ts';
import type { Config } from '../config/schema.ts';
import { suggest } from '../text/nearest.ts';
import { assembleModel } from './ask.ts';
import type { Candidate } from './attempt.ts';
import { Concessions } from './concessions.ts';
import type { Wire, WireOptions } from './draft.ts';
import { combineFacts, publishedFacts, type Facts, type LookUp } from './facts.ts';
import { errorOf } from './failure.ts';
import { KNOWN_PROVIDERS } from './known.ts';
import type { ModelLenders } from './lenders.ts';
import type { Model } from './model.ts';
import { servedFacts } from './offered.ts';
import { PRESET_KEY_VARIABLES } from './presets.ts';
import { findProvider, hasKey, splitModel, variable } from './providers.ts';
import type { Recent } from './recent.ts';
import { openServer, type Server } from './server.ts';

export interface OpenOptions {
  config: Config;
  environment: Environment;
  home: string;
  /** A path. */
  workspace: string;
  /** provider/model */
  model: string;
  policy?: string;
  agent?: AgentDefinition;
  pins?: Pick<Pins, 'reasoningEffort' | 'providerOptions'>;
  /** They beat config's. */
  settings?: ModelSettings;
  /** Without them, no lent model can be opened. */
  lenders?: ModelLenders;
  /** For a caller who opens a model for each request. */
  recent?: Recent;
}

/** Gives provider/model: the one requested, else config's, else a default for the first usual key that is set. */
export function chooseModel(config: Config, environment: Environment, requested?: string): string {
  const keyed = KNOWN_PROVIDERS.find((known) => hasKey(environment, known.keyVariables));
  const model = requested?.trim() || config.model || (keyed && `${keyed.name}/${keyed.defaultModel}`);
  if (!model) {
    const file = join(variable(environment, 'CAIRN_HOME') ?? join('~', '.cairn'), 'config.yaml');
    throw new CairnError(
      'model_not_configured',
      'No model is chosen. Set OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY, ' +
        `name a model (-m ollama/qwen3-coder), or set "model" in ${file}.`,
    );
  }
  if (!splitModel(model)[1]) {
    const owner = Object.entries(config.providers).find(([, { models = {} }]) => Object.hasOwn(models, model))?.[0];
    const advice = owner ? `. Did you mean "${owner}/${model}"?` : ', such as ollama/qwen3-coder.';
    throw new CairnError('model_not_configured', `"${model}" must be provider/model${advice}`);
  }
  findProvider(config, environment, model);
  return model;
}

export function checkPolicy(config: Config, name: string): void {
  const names = [...policiesOf(config).keys()];
  if (names.includes(name)) return;
  throw new CairnError('invalid_params', `No model policy is named "${name}". ${suggest(name, names)}`);
}

/** Every variable that may hold a provider's key, or a mail password. */
export function keyVariables(config: Config): string[] {
  const named = [...Object.values(config.providers), config.memory.qdrant].flatMap((it) => it?.api_key_env ?? []);
  named.push(...[config.mail?.imap, config.mail?.smtp].flatMap((it) => it?.password_env ?? []));
  const usual = KNOWN_PROVIDERS.flatMap((known) => known.keyVariables);
  return [...new Set([...named, ...usual, ...PRESET_KEY_VARIABLES, 'ANTHROPIC_AUTH_TOKEN', 'CAIRN_TOKEN'])];
}

export async function openModel(options: OpenOptions): Promise<Model> {
  const { config, model, policy, pins } = options;
  if (policy) checkPolicy(config, policy);
  const first = await openCandidate(options);
  const names = [...new Set(first.settings.fallback_models)].filter((name) => name !== model);
  const fallbacks = names.map((name) => {
    // Options that were pinned for one server mean nothing to another.
    const providerOptions = splitModel(name)[0] === splitModel(model)[0] ? pins?.providerOptions : undefined;
    return { name, open: () => openCandidate({ ...options, model: name, pins: { ...pins, providerOptions } }) };
  });
  return assembleModel(first, fallbacks);
}

async function openCandidate(options: OpenOptions): Promise<Candidate> {
  const { config, environment, model, pins = {} } = options;
  const [name, alias] = splitModel(model);
  const provider = findProvider(config, environment, model);
  const virtual = new Map(Object.entries(provider.models ?? {})).get(alias) ?? {};
  const modelId = virtual.model_id ?? alias;
  const origin = `${name}/${modelId}`;
  const merged = mergeSettings(config, provider, virtual, options.policy, options.agent);
  const settings = {
    ...merged,
    ...Object.fromEntries(Object.entries(options.settings ?? {}).filter(([, value]) => value !== undefined)),
    reasoning_effort: pins.reasoningEffort ?? merged.reasoning_effort,
    provider_options: mergeOptions(merged.provider_options ?? {}, pins.providerOptions),
  };
  const pinnedOptions = Object.keys(pins.providerOptions ?? {}).filter(
    (key) => !Object.hasOwn(merged.provider_options ?? {}, key),
  );
  const lenders = provider.type === 'vscode' ? options.lenders : undefined;
  if (provider.type === 'vscode' && !lenders)
    throw new CairnError('model_not_configured', `${model} is lent by the editor, so it cannot serve the editor.`);
  const open = (): Promise<Server> => openServer(name, provider, environment, options.home);
  const server =
    lenders || provider.type === 'scripted' ? undefined : await (options.recent?.server(name, open) ?? open());

  const learned = options.recent?.learnedOf(model) ?? {};
  const catalogue = (): Promise<Facts> => (learned.published ??= publishedFacts(provider.type, modelId));
  const lookUp: LookUp = async (signal) => {
    if (lenders) return combineFacts(provider.type, virtual, await lenders.factsOf(modelId, signal), {});
    if (learned.facts) return learned.facts;
    const known = await catalogue();
    // A maker's own model is as the catalogue says. Any other server may run it with less.
    const asks = server && (server.type === 'openai-compatible' || !known.contextWindow);
    const facts = combineFacts(provider.type, virtual, asks ? await servedFacts(server, modelId, signal) : {}, known);
    if (!signal.aborted) learned.facts = facts;
    return facts;
  };

  async function openWire(): Promise<Wire> {
    if (server) return loadWire({ server, origin, modelId, lookUp });
    if (lenders) return (await import('./wires/lent.ts')).lentWire(lenders, origin, modelId);
    const { scriptedWire } = await import('./wires/scripted.ts');
    return scriptedWire(resolve(options.workspace, provider.script ?? ''), options.workspace, config.files.secrets);
  }

  return {
    name: model,
    origin,
    settings,
    lookUp,
    concessions: new Concessions({ name: model, origin, settings, pinnedOptions, lookUp }),
    wire: await openWire(),
    price: async () => virtual.price ?? (await catalogue()).price,
    report: (failure) => server?.report(failure) ?? errorOf(failure, failure.message),
  };
}

async function loadWire(options: WireOptions): Promise<Wire> {
  const { type } = options.server;
  if (type === 'openai-compatible') return (await import('./wires/chat.ts')).chatWire(options);
  if (type === 'ollama') return (await import('./wires/ollama.ts')).ollamaWire(options);
  return (await import('./wires/sdk.ts')).sdkWire(options);
}
