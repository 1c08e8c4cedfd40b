// From private events to the items that clients draw.
import type { Item, NoticeItem, ToolItem } from '../../../protocol/items.ts';
import type { Attachment } from '../../../protocol/resources.ts';
import { WORKFLOW, type Ending, type Event, type EventOf, type StoredFile } from '../ledger/event-types.ts';
import type { Call, History } from '../ledger/history.ts';
import { textOf } from '../models/model.ts';
import { capText, headOf } from '../text/cap.ts';

export const MAX_OUTPUT_CHARACTERS = 12_000;
const MAX_SUBJECT_CHARACTERS = 2000;

/** In order of preference: a search is about its pattern, though it has a path too. */
const SUBJECT_PATTERNS = [
  'command',
  'question',
  'pattern',
  'symbol',
  'query',
  'url',
  'path',
  'glob',
  'block',
  'id',
  'name',
  'title',
  'prompt',
].map((key) => new RegExp(`[{,]\\s*"${key}"\\s*:\\s*("(?:[^"\\\\]|\\\\.)*")`));

/** Works on arguments that are still streaming, too. */
export function subjectOf(json: string): string {
  for (const pattern of SUBJECT_PATTERNS) {
    const literal = pattern.exec(json)?.[1];
    if (literal === undefined) continue;
    try {
      return headOf(String(JSON.parse(literal)), MAX_SUBJECT_CHARACTERS);
    } catch {
      return ''; // A bad escape. The pipeline tells the model.
    }
  }
  return '';
}

/** Line breaks inside the strings of JSON text. */
export function countBreaks(json: string): number {
  let count = 0;
  for (const [escape] of json.matchAll(/\\./g)) if (escape === '\\n') count++;
  return count;
}

export function toolItem({ id, part, reply, intent, result }: Call): ToolItem {
  const subject = subjectOf(part.arguments);
  return {
    kind: 'tool',
    id,
    runId: reply.runId,
    time: reply.time,
    text: `${part.name} ${subject}`.trim(),
    name: part.name,
    subject,
    status: result?.status ?? (intent ? 'running' : 'pending'),
    argumentLines: countBreaks(part.arguments) + 1,
    output: capText(result?.text ?? '', MAX_OUTPUT_CHARACTERS),
    rule: result?.rule ?? intent?.rule,
    change: result?.change,
    diff: result?.diff,
    attachments: result?.files?.map(describeFile),
    sandboxed: intent?.sandboxed,
    step: reply.model === WORKFLOW ? part.id : undefined,
    subagent: intent?.subagent,
    todos: result?.todos,
  };
}

function describeFile({ blob, name, mediaType, size }: StoredFile): Attachment {
  return { id: blob, name, mediaType, size };
}

/** The items that an event adds or changes. `history` has taken the event already. */
export function itemsOf(event: Event, history: History): Item[] {
  const common = { id: event.id, runId: event.runId, time: event.time };
  switch (event.type) {
    case 'prompt':
      return [
        {
          ...common,
          kind: 'prompt',
          text: event.text,
          steering: event.steering,
          attachments: event.files?.map(describeFile),
        },
      ];
    case 'briefing':
    case 'moved':
    case 'effects':
    case 'hook':
    case 'hooked':
      return [];
    case 'reply': {
      const [text, reasoning] = [textOf(event, 'text'), textOf(event, 'reasoning')];
      const made = { model: event.model, ...(event.truncated && { truncated: true }) };
      const said: Item[] = text || reasoning ? [{ ...common, kind: 'reply', text, reasoning, ...made }] : [];
      return [...said, ...history.calls.map(toolItem)];
    }
    case 'intent':
      return history.calls.filter(({ id }) => event.callIds.includes(id)).map(toolItem);
    case 'redirect':
    case 'result':
      return history.calls.filter(({ id }) => id === event.callId).map(toolItem);
    case 'compaction':
      return [{ ...common, kind: 'compaction', text: compactionText(event), summary: event.summary }];
    case 'rewind': {
      const { what, effects, undo } = event;
      return [{ ...common, kind: 'rewind', text: rewindText(event), what, files: effects.length, undo }];
    }
    case 'memory': {
      const { title, note, undoable } = event;
      const added = capText(event.added, MAX_OUTPUT_CHARACTERS);
      const removed = event.removed && capText(event.removed, MAX_OUTPUT_CHARACTERS);
      const text = `${title}: ${added || removed}`;
      return [{ ...common, kind: 'memory', text, title, added, removed, note, undoable }];
    }
    case 'notice':
      return [{ ...common, kind: 'notice', level: event.level, text: event.text }];
    case 'end':
      return event.outcome === 'completed' ? [] : [{ ...common, kind: 'notice', ...endNotice(event) }];
  }
}

function compactionText({ summary, drops, before, after }: EventOf<'compaction'>): string {
  const done = summary
    ? 'Compacted the conversation'
    : drops
      ? 'Left out the oldest messages'
      : 'Shortened tool output';
  return `${done}: ${before.toLocaleString('en')} → ${after.toLocaleString('en')} tokens.`;
}

function rewindText({ what, effects, undo }: EventOf<'rewind'>): string {
  const files = effects.length === 1 ? effects[0]?.path : effects.length > 0 && `${effects.length} files`;
  const subject = [what !== 'files' && 'the conversation', files].filter(Boolean).join(' and ');
  return `${undo ? 'Undid the rewind of' : 'Rewound'} ${subject}.`;
}

function endNotice({ outcome, error }: Ending): Pick<NoticeItem, 'level' | 'code' | 'text'> {
  if (error) return { level: 'error', code: error.code, text: error.message };
  if (outcome === 'timed_out') return { level: 'warning', code: outcome, text: 'The run reached its time limit.' };
  return { level: 'info', code: outcome, text: 'Stopped.' };
}
