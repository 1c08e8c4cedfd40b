// The slash commands that the chat answers itself. All others go to the host.
import { ageOf } from '../../../../protocol/age.ts';
import type { Client } from '../../../../protocol/client.ts';
import { CairnError } from '../../../../protocol/errors.ts';
import type { SlashCommand } from '../../../../protocol/methods/commands.ts';
import { MODES } from '../../../../protocol/modes.ts';
import { showFiles, showReport } from '../commands/sessions/changes.ts';
import { describeContext } from '../commands/sessions/context.ts';
import { parseMode } from '../run-flags.ts';
import { showEvent } from '../transcript.ts';
import { modeName } from './activity.ts';
import { labelled, span } from './cells.ts';
import type { Conversation } from './conversation.ts';
import type { Screen } from './screen.ts';
import { THEME_NAMES, type ThemeName } from './theme.ts';

/** What a command can reach. */
export interface Chat {
  readonly client: Client;
  readonly screen: Screen;
  readonly conversation: Conversation;
  /** The token of the rewind that `/undo` last showed. */
  previewed?: string;
  /** With no id, a new session. */
  open(sessionId?: string): Promise<void>;
  setTheme(name: ThemeName): void;
  /** Puts text into the input. */
  offer(text: string): void;
  quit(): void;
}

export interface Choice {
  value: string;
  label?: string;
  detail?: string;
}

interface Command extends SlashCommand {
  aliases?: string[];
  /** A command that has them needs an argument, and offers these when it has none. */
  choices?(chat: Chat): Promise<Choice[]>;
  run(chat: Chat, argument: string): Promise<unknown> | void;
}

const MAX_SESSIONS = 200;

const KEYS = [
  ['Enter', 'Send. During a run, steer it'],
  ['Tab', 'Complete. During a run, queue the message for after it'],
  ['Ctrl+J, Alt+Enter', 'New line, as does \\ before Enter'],
  ['Ctrl+G', 'Write the message in $EDITOR'],
  ['@', 'Attach a file'],
  ['Up, Down, Ctrl+R', 'Earlier messages, and a search of them'],
  ['Shift+Tab', 'The next mode'],
  ['Ctrl+C', 'Cancel the run, as Esc does, or clear the input. Again: quit'],
  ['Ctrl+D', 'Quit. A run goes on in the host'],
];

function help({ screen }: Chat): void {
  const commands = COMMANDS.map(({ name, argumentHint = '', description }) => [
    `/${name} ${argumentHint}`,
    description,
  ]);
  for (const table of [commands, KEYS]) {
    screen.gap();
    for (const [name = '', meaning = ''] of table)
      screen.print(labelled(span(name.padEnd(19), 'cyan'), [span(meaning)], screen.columns));
  }
  screen.gap();
  screen.line('Type / to see these with /compact, your own commands and skills.', 'dim');
}

async function undo(chat: Chat, argument: string): Promise<void> {
  const { client, screen, conversation } = chat;
  const { sessionId } = conversation;
  const token = chat.previewed;
  chat.previewed = undefined;
  if (argument === 'yes' && token) {
    const { prompt, conflicts } = await client.call('session/rewind', { sessionId, token });
    for (const { path, conflict } of conflicts) screen.line(`Left alone: ${path}. ${conflict}`, 'yellow');
    return chat.offer(prompt ?? '');
  }
  const preview = await client.call('session/previewRewind', { sessionId, diffs: true });
  chat.previewed = preview.token;
  showReport(screen, preview);
  screen.line('To take that back: /undo yes', 'yellow');
}

export const COMMANDS: Command[] = [
  { name: 'help', description: 'Show the commands and keys', run: help },
  { name: 'new', aliases: ['clear'], description: 'Start a new session', run: (chat) => chat.open() },
  {
    name: 'resume',
    argumentHint: 'SESSION',
    description: 'Open another session, also one that is live elsewhere',
    async choices({ client, conversation }) {
      const { items } = await client.call('session/list', { workspace: conversation.workspace, limit: MAX_SESSIONS });
      return items.map(({ id, title, name, updatedAt, status }) => ({
        value: id,
        label: title || name || id,
        detail: [ageOf(updatedAt), title && name, status].filter(Boolean).join(' · '),
      }));
    },
    async run(chat, sessionId) {
      const { id } = await chat.client.call('session/get', { sessionId, workspace: chat.conversation.workspace });
      await chat.open(id);
    },
  },
  {
    name: 'model',
    argumentHint: 'MODEL',
    description: 'Choose the model of the next prompts',
    async choices({ client, conversation }) {
      const { items } = await client.call('model/list', { workspace: conversation.workspace });
      return items.map(({ id, contextWindow }) => ({
        value: id,
        detail: contextWindow ? `${contextWindow.toLocaleString('en')} tokens` : undefined,
      }));
    },
    async run({ client, conversation }, model) {
      if (!/^[^/\s]+\/\S/.test(model))
        throw new CairnError('invalid_params', 'Name a model as provider/model. "cairn models" lists them.');
      await client.call('model/current', { workspace: conversation.workspace, model });
      conversation.model = model;
    },
  },
  {
    name: 'mode',
    argumentHint: 'MODE',
    description: 'Choose what runs unasked',
    choices: async () => MODES.map(({ value, meaning }) => ({ value: modeName(value), detail: meaning })),
    run: ({ conversation }, mode) => conversation.setMode(parseMode(mode)),
  },
  {
    name: 'context',
    description: "Show what takes up the model's window",
    async run({ client, screen, conversation: { sessionId, model } }) {
      for (const line of describeContext(await client.call('session/context', { sessionId, model }))) screen.line(line);
    },
  },
  {
    name: 'diff',
    description: 'Show what this session changed',
    async run({ client, screen, conversation: { sessionId } }) {
      const { files, uncovered } = await client.call('session/changes', { sessionId, diffs: true });
      if (files.length === 0) screen.line('No file holds a change of this session.');
      showFiles(screen, files, uncovered);
    },
  },
  { name: 'undo', description: 'Take back the last prompt and its changes, after a preview', run: undo },
  {
    name: 'todos',
    description: 'Show the to-do list',
    run: ({ screen, conversation }) =>
      showEvent(screen, { type: 'todos', itemId: '', todos: conversation.state?.todos ?? [] }),
  },
  {
    name: 'retry',
    description: 'Try a failed run again',
    run: ({ client, conversation: { sessionId, model } }) => client.call('session/continue', { sessionId, model }),
  },
  {
    name: 'continue',
    description: 'Go on with a paused or interrupted run',
    run({ client, conversation }) {
      const run = conversation.state?.run;
      if (run) return client.call('run/resume', { runId: run.id });
      throw new CairnError('run_not_active', 'No run is paused. Send a message to go on.');
    },
  },
  {
    name: 'theme',
    argumentHint: 'THEME',
    description: 'Choose the colours',
    choices: async () => THEME_NAMES.map((value) => ({ value })),
    run(chat, given) {
      const name = THEME_NAMES.find((it) => it === given);
      if (!name) throw new CairnError('invalid_params', `The themes are ${THEME_NAMES.join(', ')}.`);
      chat.setTheme(name);
    },
  },
  { name: 'quit', aliases: ['exit'], description: 'Leave. A run goes on in the host', run: (chat) => chat.quit() },
];

export function findCommand(typed: string): Command | undefined {
  return COMMANDS.find(({ name, aliases = [] }) => [name, ...aliases].includes(typed.toLowerCase()));
}
