// The five memory tools. Their descriptions are in every request, so each word counts.
import * as z from 'zod';
import { hasCode } from '../../../../protocol/errors.ts';
import { defineTool, type Action, type Execution, type Tool, type ToolContext } from '../../agent/tool.ts';
import { textOf } from '../../models/model.ts';
import { keyVariables } from '../../models/open.ts';
import { capText } from '../../text/cap.ts';
import { knownKeys, Mask } from '../../text/credentials.ts';
import { tokensIn } from '../../text/tokens.ts';
import { WorkspaceError } from '../../workspace/workspace.ts';
import { definitionOf, expiryAfter } from './definitions.ts';
import { normalized, type Edit } from './edits.ts';
import { excerptOf, listHits } from './hits.ts';
import { seekerOf, type Memory } from './memory.ts';
import { checkEdit } from './overflow.ts';

export const ARCHIVE_TOOL = 'local:memory/archival_memory_insert';

const MAX_K = 50;
const DEFAULT_MESSAGES = 5;
const MAX_CHARACTERS = 200_000;
const MASK_NOTE = 'A credential in it was masked: memory keeps none.';

const Search = z.strictObject({ query: z.string(), k: z.int().min(1).optional() });

type Approval = Extract<Action, { kind: 'chore' }>['approval'];

/** A mistake in a call is the model's to mend, and no fault of the host's. */
function forModel(error: unknown): never {
  if (hasCode(error, 'not_found', 'invalid_params', 'too_large', 'stale')) throw new WorkspaceError(error.message);
  throw error;
}

function chore(run: (execution: Execution) => Promise<string>, approval?: Approval): Action {
  // Only a write has something to approve.
  return {
    kind: 'chore',
    approval,
    lasting: approval !== undefined,
    run: async (execution) => ({ text: await run(execution).catch(forModel) }),
  };
}

function diffOf({ added, removed }: Edit): string {
  const signed = (sign: string, text = ''): string[] => (text ? text.split('\n').map((line) => sign + line) : []);
  return `${[...signed('-', removed), ...signed('+', added)].join('\n')}\n`;
}

export function maskOf({ environment, config }: Pick<ToolContext, 'environment' | 'config'>): Mask {
  return new Mask(knownKeys(environment, keyVariables(config)));
}

/** The text as it would be stored, and what the model must be told of that. */
function vet(given: string, context: ToolContext): { text: string; remark?: string } {
  if (given.length > MAX_CHARACTERS) throw new WorkspaceError(`One write holds at most ${MAX_CHARACTERS} characters.`);
  const text = maskOf(context).text(normalized(given));
  return { text, remark: text === normalized(given) ? undefined : MASK_NOTE };
}

function notBlank(content: string): string {
  if (content.trim()) return content.trim();
  throw new WorkspaceError('content is blank, so nothing was stored.');
}

export function memoryTools(memory: Memory): Tool[] {
  const { db } = memory.ledger;

  /** A call that is made again after a crash gets its first result. */
  const write = (
    asking: { title: string; warning?: string },
    edit: Edit,
    run: (execution: Execution) => Promise<string>,
  ): Action =>
    chore(async (execution) => memory.writes.resultOf(execution.callId) ?? run(execution), {
      ...asking,
      diff: diffOf(edit),
    });

  async function editBlock(name: string, given: Edit, context: ToolContext): Promise<Action> {
    const definition = definitionOf(context, name);
    const { text: added, remark } = vet(given.added, context);
    const edit = { added, removed: given.removed && normalized(given.removed) };
    const isAppend = edit.removed === undefined;
    // Chores are taken one at a time. After a crash this one may be made already, and would not apply a second time.
    const [call] = context.journal.history.openCalls();
    const isMade = call && memory.writes.resultOf(call.id) !== undefined;
    const warning = isMade ? undefined : checkEdit(definition, memory.blocks.read(definition).content, edit);
    const [asked, done] = isAppend ? ['Add to', 'Added to'] : ['Change', 'Changed'];
    return write({ title: `${asked} the ${name} block of memory`, warning }, edit, ({ callId, signal }) => {
      const asker = { signal, askAside: (instruction: string, text: string) => context.askAside(instruction, text) };
      return memory.edit(
        definition,
        () => ({ ...edit, expires: isAppend ? expiryAfter(definition.ttlDays) : undefined }),
        asker,
        (before, fitted) => {
          const { content, note } = fitted;
          if (content === before && !note) return 'The block already reads so.';
          const reversal = memory.putBlock({ ...context, itemId: callId }, definition, before, fitted);
          const usage = `Saved. The block holds ${tokensIn(content)} of ${definition.size} tokens.`;
          const result = [usage, remark, note && `${note} It now reads:\n${content}`].filter(Boolean).join(' ');
          const card = { title: `${done} the ${name} block`, ...edit, note };
          memory.show(context.journal, card, reversal, { id: callId, result });
          return result;
        },
      );
    });
  }

  return [
    defineTool({
      id: 'local:memory/core_memory_append',
      description: 'Add a line to a core memory block. For what every later session must know.',
      input: z.strictObject({ block: z.string(), content: z.string() }),
      kind: 'chore',
      prepare: ({ block, content }, context) => editBlock(block, { added: notBlank(content) }, context).catch(forModel),
    }),
    defineTool({
      id: 'local:memory/core_memory_replace',
      description: 'Correct or delete exact text in a core memory block.',
      input: z.strictObject({ block: z.string(), old_content: z.string(), new_content: z.string() }),
      kind: 'chore',
      prepare: ({ block, old_content: removed, new_content: added }, context) =>
        editBlock(block, { added, removed }, context).catch(forModel),
    }),
    defineTool({
      id: ARCHIVE_TOOL,
      description: "Store a self-contained fact in this project's archive.",
      input: z.strictObject({ content: z.string() }),
      kind: 'chore',
      prepare({ content }, context) {
        const { text: added, remark } = vet(notBlank(content), context);
        const result = ['Archived.', remark].filter(Boolean).join(' ');
        return write({ title: 'Add to the archive of memory' }, { added }, async ({ callId }) => {
          db.durably(() => {
            const reversal = memory.putArchived({ ...context, itemId: callId }, added, 'model');
            memory.show(context.journal, { title: 'Saved to the archive', added }, reversal, { id: callId, result });
          });
          return result;
        });
      },
    }),
    defineTool({
      id: 'local:memory/archival_memory_search',
      description: 'Search the archive for facts from earlier work.',
      input: Search,
      kind: 'chore',
      prepare: ({ query, k }, context) =>
        chore(async ({ signal }) => {
          const { items, warning } = await memory.archive.search(
            seekerOf(context),
            query,
            k && Math.min(k, MAX_K),
            signal,
          );
          const hits = items.map(({ time, source, content }) => ({
            time,
            label: source && capText(source, 200),
            text: excerptOf(content, query, items.length),
          }));
          return [listHits(hits, 'No memory matches. Try other words, or conversation_search.'), warning]
            .filter(Boolean)
            .join('\n\n');
        }),
    }),
    defineTool({
      id: 'local:memory/conversation_search',
      description: "Search earlier messages of this session, even compacted ones, and of the project's others.",
      input: Search,
      kind: 'chore',
      prepare: ({ query, k = DEFAULT_MESSAGES }, context) =>
        chore(async ({ signal }) => {
          const { project, sessionId, agent } = context;
          const { head, messages } = context.journal.history;
          const inSight = new Set(messages.map((it) => (it.role === 'assistant' ? textOf(it, 'text') : it.text)));
          const asked = { query, k: Math.min(k, MAX_K), project, agent: agent?.name, sessionId, head, inSight };
          const found = await memory.archive.searchConversations(asked, signal);
          const hits = found.map((hit) => ({ ...hit, text: excerptOf(hit.text, query, found.length) }));
          return listHits(hits, 'No message matches. Try other words, or archival_memory_search.');
        }),
    }),
  ];
}
