import { DeltaSender } from '../../../protocol/ask-model.ts';
import { CairnError, hasCode, messageOf } from '../../../protocol/errors.ts';
import type { askingMethods, ReplyDelta } from '../../../protocol/methods/asking.ts';
import type { Environment } from '../../../protocol/methods/host.ts';
import type { ConfigFiles, LoadedConfig } from '../config/load.ts';
import { LOCAL_EMBEDDINGS } from '../config/memory.ts';
import { openEmbeddings, type Embed } from '../models/embeddings.ts';
import type { ModelLenders } from '../models/lenders.ts';
import { textOf } from '../models/model.ts';
import { chooseModel, openModel } from '../models/open.ts';
import { KeptReplies, requestOf, settingsOf } from '../models/passing.ts';
import { splitModel } from '../models/providers.ts';
import { Recents, type Recent } from '../models/recent.ts';
import { Relay } from '../models/relay.ts';
import { tokensIn } from '../text/tokens.ts';
import { pathOf } from './folders.ts';
import type { Handlers } from './handler.ts';

interface Parts {
  home: string;
  configFiles: ConfigFiles;
  lenders: ModelLenders;
  openLocalModel: (name: string, environment: Environment) => Embed;
}

/** A key command may give a good key the next time. */
function forgetKey(recent: Recent, error: unknown): never {
  if (hasCode(error, 'key_refused')) recent.forget();
  throw error;
}

/** To run any other would let a caller have the host fetch what it likes, or read any folder. */
function checkLocalModel({ config, agents }: LoadedConfig, model: string): void {
  const ofAgents = [...agents.values()].map((it) => ('definition' in it ? it.definition.memory : undefined));
  if ([config.memory, ...ofAgents].some((memory) => memory?.embedding_model === model)) return;
  const remedy = 'Name it as memory.embedding_model in config.yaml first.';
  throw new CairnError('model_not_configured', `${model} is not set up on this machine. ${remedy}`);
}

export function askingHandlers(parts: Parts): Handlers<keyof typeof askingMethods> {
  const { home, configFiles, lenders, openLocalModel } = parts;
  const kept = new KeptReplies();
  const recents = new Recents();
  return {
    async 'model/ask'(params, { caller, signal: cancelled }) {
      const { streamId, settings: { reasoningEffort, providerOptions } = {} } = params;
      const { environment } = caller;
      const workspace = params.workspace && pathOf(params.workspace);
      const { config } = configFiles.load(workspace);
      const name = chooseModel(config, environment, params.model);
      const recent = recents.of(config, environment);
      const model = await openModel({
        config,
        environment,
        home,
        workspace: workspace ?? home,
        model: name,
        lenders: params.lent === false ? undefined : lenders,
        settings: settingsOf(params),
        pins: { reasoningEffort, providerOptions },
        recent,
      });

      const broken = new AbortController();
      const signal = AbortSignal.any([cancelled, broken.signal]);
      const refused = (error: unknown): void =>
        broken.abort(new CairnError('invalid_request', `The caller refused model/delta: ${messageOf(error)}`));
      const sender = new DeltaSender<ReplyDelta>((deltas) =>
        caller.ask('model/delta', { streamId, deltas }, signal).catch(refused),
      );
      const relay = new Relay(params, {
        send: streamId ? (delta) => sender.push(delta) : undefined,
        fail: (reason) => broken.abort(new CairnError('model_failed', reason)),
      });

      const request = await requestOf(params, kept, signal);
      const given = await model.ask(request, relay, signal).catch((error: unknown) => forgetKey(recent, error));
      const { reply, calls } = relay.finish(given);
      await sender.flush();
      signal.throwIfAborted();
      kept.keep(reply, calls);
      return {
        model: reply.fallback ?? name,
        text: textOf(reply, 'text'),
        reasoning: textOf(reply, 'reasoning') || undefined,
        calls,
        truncated: reply.truncated,
        usage: reply.usage,
        notices: relay.notices,
      };
    },

    async 'model/embed'({ model, texts, dimensions, workspace }, { caller: { environment }, signal }) {
      const loaded = configFiles.load(workspace && pathOf(workspace));
      const recent = recents.of(loaded.config, environment);
      const [provider, name] = splitModel(model);
      if (provider === LOCAL_EMBEDDINGS) checkLocalModel(loaded, model);
      const embed =
        provider === LOCAL_EMBEDDINGS
          ? openLocalModel(name, environment)
          : await openEmbeddings(
              loaded.config,
              environment,
              home,
              chooseModel(loaded.config, environment, model),
              recent,
            );
      let counted = 0;
      const options = {
        signal,
        retries: false,
        whole: true,
        dimensions,
        onTokens: (count: number) => (counted += count),
      };
      const vectors = await embed(texts, options).catch((error: unknown) => forgetKey(recent, error));
      const size = vectors[0]?.length;
      if (dimensions && size !== dimensions)
        throw new CairnError(
          'invalid_params',
          `${model} cannot honour dimensions: its vectors have ${size}. Leave it out.`,
        );
      const inputTokens = counted || texts.reduce((sum, text) => sum + tokensIn(text), 0);
      const usage = { inputTokens, outputTokens: 0, ...(!counted && { estimated: true }) };
      return { vectors: vectors.map((vector) => Array.from(vector)), usage };
    },

    'model/lend'(_, { caller }) {
      lenders.add(caller);
      return {};
    },

    'model/delta'({ streamId, deltas }, { caller }) {
      lenders.hear(caller, streamId, deltas);
      return {};
    },
  };
}
