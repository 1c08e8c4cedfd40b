// The one retry layer, around any wire format: it tries again, asks for less, or turns to a fallback model.
import { setTimeout as sleep } from 'node:timers/promises';
import { CairnError } from '../../../protocol/errors.ts';
import type { Usage } from '../../../protocol/resources.ts';
import type { ModelSettings } from '../config/models.ts';
import { addUsage } from '../ledger/usage.ts';
import { parseJson } from '../text/json.ts';
import { tryOnce, type Candidate } from './attempt.ts';
import { Failure } from './failure.ts';
import { textOf, type Model, type ModelReply, type ModelRequest, type ReplyListener } from './model.ts';
import { delayAfter } from './retries.ts';
import { usageOf } from './tokens.ts';

const TRIES_BEFORE_FALLBACK = 2;
// OpenAI refuses JSON mode unless the prompt asks for JSON, and some providers have no such mode.
const ASK_FOR_JSON = 'Give your final answer as one JSON object, with nothing around it.';

/** It is opened only when its turn comes. */
export interface Fallback {
  name: string;
  open: () => Promise<Candidate>;
}

/** A fallback that took over keeps the rest of the run, so that its cache is of use. */
export function assembleModel(first: Candidate, fallbacks: readonly Fallback[]): Model {
  const waiting = [...fallbacks];
  const noticed = new Set<string>();
  let current = first;

  async function takeOver(cause: CairnError, listener: ReplyListener): Promise<Candidate> {
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      try {
        const candidate = await next.open();
        listener.notice(`${current.name} failed, so this run goes on with ${next.name}. ${cause.message}`);
        return candidate;
      } catch (error) {
        if (!(error instanceof CairnError)) throw error;
        listener.notice(`The fallback model ${next.name} cannot be used. ${error.message}`);
      }
    }
    throw cause;
  }

  return {
    window: async (signal) => (await first.lookUp(signal)).contextWindow,
    async ask(request, outer, signal) {
      const listener: ReplyListener = {
        text: (delta) => outer.text(delta),
        reasoning: (delta) => outer.reasoning(delta),
        call: (index, name, delta) => outer.call(index, name, delta),
        retry: (reason, delayMs) => outer.retry(reason, delayMs),
        notice(text) {
          if (!noticed.has(text)) outer.notice(text);
          noticed.add(text);
        },
      };
      const spent: Usage[] = [];
      for (;;) {
        try {
          const maxTries = waiting.length > 0 ? TRIES_BEFORE_FALLBACK : Infinity;
          const reply = await askCandidate(current, request, { listener, signal, maxTries, spent });
          return { ...reply, usage: spent.reduce(addUsage), ...(current !== first && { fallback: current.name }) };
        } catch (failure) {
          if (!(failure instanceof Failure)) throw failure;
          const error = current.report(failure);
          if (failure.kind === 'overflow' && request.shrinks) throw error;
          if (waiting.length > 0) listener.retry(error.message, 0);
          current = await takeOver(error, listener);
        }
      }
    },
  };
}

interface Asking {
  listener: ReplyListener;
  signal: AbortSignal;
  maxTries: number;
  /** Each whole reply is paid for, though it may be thrown away. */
  spent: Usage[];
}

async function askCandidate(
  candidate: Candidate,
  asked: ModelRequest,
  { listener, signal, maxTries, spent }: Asking,
): Promise<Omit<ModelReply, 'usage'>> {
  const { origin, settings, concessions } = candidate;
  let request = { ...asked, system: systemWith(asked.system, settings) };
  for (let tries = 1; ;) {
    signal.throwIfAborted();
    try {
      const { draft, sent } = await tryOnce(candidate, request, listener, signal);
      spent.push(usageOf(draft, sent, await candidate.price()));
      if (settings.format === 'json' && draft.calls.length === 0 && parseJson(textOf(draft, 'text')) === undefined) {
        const message = `The answer is not valid JSON${draft.truncated ? ', as max_tokens cut it short' : ''}.`;
        if (settings.retry_on_invalid_json || (request.required && !draft.truncated)) {
          const correction = { role: 'user', text: `That is not valid JSON. ${ASK_FOR_JSON}` } as const;
          const answer = { role: 'assistant', origin, parts: draft.parts } as const;
          request = { ...request, messages: [...asked.messages, answer, correction] };
          throw new Failure('invalid', message);
        }
        listener.notice(`${message} To have it asked for again, set retry_on_invalid_json.`);
      }
      return { origin, parts: [...draft.parts, ...concessions.settle(listener)], truncated: draft.truncated };
    } catch (failure) {
      signal.throwIfAborted();
      if (!(failure instanceof Failure)) throw failure;
      const most = asked.retries === false && failure.kind !== 'invalid' ? 1 : maxTries;
      const delayMs = concessions.concede(failure) ? 0 : delayAfter(failure, tries++, most);
      listener.retry(candidate.report(failure).message, delayMs);
      await sleep(delayMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }
}

function systemWith(system: string, { system_prompt: snippet, ...settings }: ModelSettings): string {
  const pieces = settings.system_prompt_position === 'prepend' ? [snippet, system] : [system, snippet];
  return [...pieces, settings.format === 'json' && ASK_FOR_JSON].filter(Boolean).join('\n\n');
}
