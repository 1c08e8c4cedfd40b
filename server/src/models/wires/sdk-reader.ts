// Turns the AI SDK's stream parts into a reply.
import type {
  LanguageModelV4StreamPart,
  LanguageModelV4StreamResult,
  SharedV4ProviderMetadata,
} from '@ai-sdk/provider';
import * as z from 'zod';
import { messageOf } from '../../../../protocol/errors.ts';
import { isShallow } from '../../text/json.ts';
import { Amount, type Draft } from '../draft.ts';
import { cutOff, Failure } from '../failure.ts';
import type { ReplyPart } from '../model.ts';
import { refusal } from '../refusal.ts';

const StoredMetadata = z.record(z.string(), z.record(z.string(), z.unknown()));

const Counts = z.object({ total: Amount, cacheRead: Amount, cacheWrite: Amount });

const SETTING_NAMES: Record<string, string> = {
  topP: 'top_p',
  topK: 'top_k',
  frequencyPenalty: 'frequency_penalty',
  presencePenalty: 'presence_penalty',
  toolChoice: 'tool_choice',
  reasoning: 'reasoning_effort',
  reasoningEffort: 'reasoning_effort',
  maxOutputTokens: 'so large a max_tokens',
};

/** Google's reasons for a reply that is not whole, which the SDK lets pass as "other". */
const FAULTS = new Set(['OTHER', 'UNEXPECTED_TOOL_CALL']);
const BANS = new Set(['LANGUAGE', 'TOO_MANY_TOOL_CALLS']);

/** The SDK finishes OpenAI's and Google's replies only when their streams end. */
function isLastEvent(raw: object): boolean {
  if ('type' in raw) return raw.type === 'response.completed' || raw.type === 'response.incomplete';
  const reason: unknown =
    'candidates' in raw && Array.isArray(raw.candidates) && Reflect.get(Object(raw.candidates[0]), 'finishReason');
  // The SDK then asks Google for the rest, in another request.
  return Boolean(reason) && reason !== 'CONTINUATION';
}

export async function readSdkStream(
  started: PromiseLike<LanguageModelV4StreamResult>,
  draft: Draft,
  leaveOut: (key: string) => void,
  onLastEvent: () => void,
): Promise<void> {
  const open = new Map<string, ReplyPart>();
  const prose = (type: 'text' | 'reasoning', id: string): ReplyPart => open.get(`${type} ${id}`) ?? draft.start(type);
  try {
    for await (const event of (await started).stream) {
      switch (event.type) {
        case 'text-start':
        case 'text-delta':
        case 'text-end':
        case 'reasoning-start':
        case 'reasoning-delta':
        case 'reasoning-end': {
          const type = event.type.startsWith('text') ? 'text' : 'reasoning';
          const part = prose(type, event.id);
          if (event.type.endsWith('end')) open.delete(`${type} ${event.id}`);
          else open.set(`${type} ${event.id}`, part);
          if ('delta' in event) draft.append(part, event.delta);
          attach(part, event.providerMetadata);
          break;
        }
        case 'tool-input-start': {
          const call = draft.startCall(event.id, event.toolName);
          open.set(`call ${event.id}`, call);
          draft.append(call, '');
          break;
        }
        case 'tool-input-delta': {
          const call = open.get(`call ${event.id}`);
          if (call) draft.append(call, event.delta);
          break;
        }
        case 'tool-call': {
          const streamed = open.get(`call ${event.toolCallId}`);
          const call = streamed?.type === 'call' ? streamed : draft.startCall(event.toolCallId, event.toolName);
          open.delete(`call ${event.toolCallId}`);
          if (!call.arguments) draft.append(call, event.input);
          call.arguments = event.input;
          attach(call, event.providerMetadata);
          break;
        }
        case 'stream-start':
          for (const warning of event.warnings) {
            if (warning.type === 'unsupported') leaveOut(SETTING_NAMES[warning.feature] ?? warning.feature);
          }
          break;
        case 'raw':
          if (!(event.rawValue instanceof Object)) break;
          if (!isShallow(event.rawValue)) throw new Failure('transient', 'The reply is malformed: it nests too deep.');
          // Not every provider's parser looks for an error in mid-stream.
          if ('error' in event.rawValue && event.rawValue.error) throw refusal(event.rawValue);
          if (isLastEvent(event.rawValue)) onLastEvent();
          break;
        case 'error':
          throw event.error instanceof Error ? event.error : refusal(event.error);
        case 'finish':
          return finish(event, draft);
        default:
      }
    }
  } catch (error) {
    throw asFailure(error);
  }
  throw cutOff();
}

/** Through JSON, so that it is the same now as when it comes back from the ledger. */
function attach(part: ReplyPart, metadata: SharedV4ProviderMetadata | undefined): void {
  if (!metadata) return;
  for (const [provider, fields] of Object.entries(StoredMetadata.parse(JSON.parse(JSON.stringify(metadata))))) {
    part.metadata = { ...part.metadata, [provider]: { ...part.metadata?.[provider], ...fields } };
  }
}

function finish({ finishReason, usage }: Extract<LanguageModelV4StreamPart, { type: 'finish' }>, draft: Draft): void {
  const { unified, raw = '' } = finishReason;
  if (!raw && ['other', 'error', 'interrupted'].includes(unified)) throw cutOff();
  if (unified === 'error' || unified === 'interrupted' || FAULTS.has(raw))
    throw new Failure('transient', `The reply failed (${raw}).`);
  // With no reason, it is the model that declined, in words that the user should read.
  if ((unified === 'content-filter' && raw) || BANS.has(raw))
    throw new Failure('final', `The provider stopped the reply (${raw}).`);
  draft.truncated = unified === 'length';
  const { total: input, cacheRead, cacheWrite } = Counts.parse(usage.inputTokens);
  if (input) draft.tokens = { input, output: Amount.parse(usage.outputTokens.total) ?? 0, cacheRead, cacheWrite };
}

/** The SDK wraps what goes wrong under it, sometimes more than once. */
function asFailure(error: unknown): unknown {
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof Failure) return cause;
    if ('code' in cause && cause.code === 'ECONNRESET') return cutOff();
  }
  // All that it says of a first event from Anthropic that it cannot read.
  if (/normalized Anthropic stream error/.test(messageOf(error)))
    return new Failure('transient', 'The reply is malformed.');
  if (!(error instanceof Error && error.name.startsWith('AI_'))) return error;
  if (/Parse|Validation/.test(error.name))
    return new Failure('transient', `The reply is malformed: ${messageOf(error)}`);
  return refusal(error);
}
