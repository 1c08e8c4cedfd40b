import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { CairnError, fromWire, hasCode } from '../../../protocol/errors.ts';
import type { Environment } from '../../../protocol/methods/host.ts';
import type { ModelInfo, modelMethods, ProviderDraft } from '../../../protocol/methods/models.ts';
import type { ConfigFiles } from '../config/load.ts';
import { setUserValues } from '../config/save.ts';
import { Provider } from '../config/models.ts';
import { withDefaults, type Config } from '../config/schema.ts';
import { combineFacts, publishedFacts } from '../models/facts.ts';
import { LENT_PROVIDER, type ModelLenders } from '../models/lenders.ts';
import type { ReplyListener } from '../models/model.ts';
import { factsIn, lacks, LIST_TIMEOUT_MS, offerOf, type Offer } from '../models/offered.ts';
import { chooseModel, openModel } from '../models/open.ts';
import { EDITOR_PRESET, presetsFor } from '../models/presets.ts';
import { findProvider, providerNames, splitModel } from '../models/providers.ts';
import { openServer } from '../models/server.ts';
import { nearest } from '../text/nearest.ts';
import { pathOf } from './folders.ts';
import type { Handlers } from './handler.ts';

const TEST_LIST_TIMEOUT_MS = 15_000;
// A local server may first have to load the model.
const TEST_SETTINGS = { max_tokens: 16, first_token_timeout_s: 90, idle_timeout_s: 30 };
const TEST_REQUEST = {
  system: '',
  messages: [{ role: 'user', text: 'Say OK.' }],
  tools: [],
  readBlob: () => Buffer.alloc(0),
} as const;
const NO_OFFER: Offer = { models: new Map() };
const DEAF: ReplyListener = { text() {}, reasoning() {}, call() {}, retry() {}, notice() {} };

export function modelHandlers(parts: {
  home: string;
  configFiles: ConfigFiles;
  lenders: ModelLenders;
}): Handlers<keyof typeof modelMethods> {
  const { home, configFiles, lenders } = parts;
  const configOf = (workspace?: string): Config => configFiles.load(workspace && pathOf(workspace)).config;

  async function offeredBy(
    name: string,
    provider: Provider,
    environment: Environment,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<Offer> {
    if (provider.type === 'scripted') return NO_OFFER;
    if (provider.type === 'vscode') return { models: await lenders.offer(timeoutMs, signal) };
    return offerOf(await openServer(name, provider, environment, home), timeoutMs);
  }

  return {
    'model/current': ({ workspace, model }, { caller: { environment } }) => ({
      model: model
        ? chooseModel(configOf(workspace), environment, model)
        : currentModel(configOf(workspace), environment),
    }),

    async 'model/list'({ workspace, lent = true }, { caller: { environment }, signal }) {
      const config = configOf(workspace);
      const [currentProvider, currentName] = splitModel(currentModel(config, environment) ?? '');
      const names = new Set([currentProvider, ...providerNames(config, environment), LENT_PROVIDER].filter(Boolean));
      const problems: { provider: string; code: string; message: string }[] = [];
      const lists = [...names].map(async (name) => {
        const provider = findProvider(config, environment, `${name}/${currentName}`);
        if (provider.type === 'vscode' && !lent) return [];
        const offered = await offeredBy(name, provider, environment, LIST_TIMEOUT_MS, signal).catch(
          (error: unknown) => {
            const { code, message } = fromWire(error);
            problems.push({ provider: name, code, message });
            return NO_OFFER;
          },
        );
        if (provider.type === 'scripted' && name === currentProvider && workspace) {
          const script = resolve(pathOf(workspace), provider.script ?? '');
          const message = `There is no script at ${script}. Check its path.`;
          if (!existsSync(script)) problems.push({ provider: name, code: 'model_not_configured', message });
        }
        const aliases = new Set([
          ...(name === currentProvider ? [currentName] : []),
          ...Object.keys(provider.models ?? {}),
          ...offered.models.keys(),
        ]);
        if (provider.type === 'scripted' && aliases.size === 0) aliases.add('script');
        return Promise.all([...aliases].map((alias) => describe(name, provider, alias, offered)));
      });
      return { items: (await Promise.all(lists)).flat(), problems };
    },

    async 'provider/presets'(_, { caller, signal }) {
      const lent = await lenders.offer(LIST_TIMEOUT_MS, signal);
      return { items: [...(lent.size > 0 ? [EDITOR_PRESET] : []), ...presetsFor(caller.environment)] };
    },

    async 'provider/test'({ provider: draft, key, model }, { caller, signal }) {
      const keyVariable = draft.keyVariable ?? (key && 'API_KEY');
      const provider = providerOf({ ...draft, keyVariable: keyVariable || undefined });
      const typed = key && keyVariable ? { [keyVariable]: key } : {};
      const environment = { ...caller.environment, keys: { ...caller.environment.keys, ...typed } };
      if (!model) {
        return {
          models: [...(await offeredBy(draft.name, provider, environment, TEST_LIST_TIMEOUT_MS, signal)).models.keys()],
        };
      }
      const config = withDefaults({ providers: { [draft.name]: { ...provider, ...TEST_SETTINGS } } });
      const opened = await openModel({
        config,
        environment,
        home,
        lenders,
        workspace: home,
        model: `${draft.name}/${model}`,
      });
      await opened.ask(TEST_REQUEST, DEAF, signal);
      return { models: [model] };
    },

    'provider/save'({ provider: draft, model: name }) {
      const { type, base_url, api_key_env } = providerOf(draft);
      const model = `${draft.name}/${name}`;
      const old = configOf().providers[draft.name];
      // A key command stays only while it would go on serving the same URL.
      const api_key_command = !api_key_env && old?.base_url === base_url ? old?.api_key_command : undefined;
      const fields = Object.entries({ type, base_url, api_key_env, api_key_command, script: undefined });
      setUserValues(home, [
        [['model'], model],
        ...fields.map(([key, value]): [string[], unknown] => [['providers', draft.name, key], value]),
      ]);
      return { model };
    },
  };
}

function currentModel(config: Config, environment: Environment): string | undefined {
  try {
    return chooseModel(config, environment);
  } catch (error) {
    if (hasCode(error, 'model_not_configured')) return undefined;
    throw error;
  }
}

function providerOf({ type, baseUrl, keyVariable }: ProviderDraft): Provider {
  const { data, error } = Provider.safeParse({ type, base_url: baseUrl, api_key_env: keyVariable });
  if (data) return data;
  const faults = error.issues.map(({ path, message }) => `${path.join('.')} ${message}.`);
  throw new CairnError('invalid_params', faults.join(' '));
}

async function describe(name: string, provider: Provider, alias: string, offer: Offer): Promise<ModelInfo> {
  const declared = new Map(Object.entries(provider.models ?? {}));
  const virtual = declared.get(alias) ?? {};
  const modelId = virtual.model_id ?? alias;
  const published = await publishedFacts(provider.type, modelId);
  const { contextWindow, price, capabilities } = combineFacts(
    provider.type,
    virtual,
    factsIn(offer, modelId),
    published,
  );
  // An entry under the model's own name is the user's word that the server has it.
  const isUnlisted = !declared.has(modelId) && lacks(offer, modelId);
  return {
    id: `${name}/${alias}`,
    provider: name,
    scripted: provider.type === 'scripted' || undefined,
    unlisted: isUnlisted
      ? {
          nearest: nearest(
            modelId,
            [...offer.models.keys(), ...declared.keys()].filter((it) => it !== alias),
          ),
        }
      : undefined,
    contextWindow,
    price: price && { input: price.input, output: price.output },
    capabilities: Object.values(capabilities ?? {}).some((value) => value !== undefined) ? capabilities : undefined,
  };
}
