// Between the chat UI and the shell that embeds it, such as the extension.
//
// They exchange JSON-RPC messages. The shell handles `shell/*`, forwards every other request to the host, and
// passes `session/patch` back. Errors keep their `data.code`.
import * as z from 'zod';
import { Empty } from './methods/define.ts';
import { Finding, Lines, type FileReference } from './methods/runs.ts';
import { Id, Mode, ReasoningEffort } from './resources.ts';

/** What the user picks for a session. Until that exists the shell keeps them, as its commands may create it too. */
export const Choices = z.object({
  mode: Mode.optional(),
  agent: Id.nullish(),
  workflow: Id.nullish(),
  pins: z.object({ reasoningEffort: ReasoningEffort.nullable() }).optional(),
});
export type Choices = z.infer<typeof Choices>;

export const ShellContext = z.object({
  workspace: z.string().optional().describe('A file: URI. Absent in a window with no folder.'),
  folders: z.array(z.string()).optional().describe('Where a new automation may work, the usual one first'),
  sessionId: Id.optional().describe('The session to show. Absent for a new one, which the first prompt creates.'),
  model: z.string().optional().describe("The user's pick for the next prompt"),
  choices: Choices.optional().describe('For a new session'),
  page: z.string().optional().describe("Names the page's draft. By default the workspace does."),
  editor: z.boolean().optional().describe('The shell has symbols, problems and a cursor to insert code at'),
  trusted: z.boolean().describe('In an untrusted workspace nothing can be sent'),
  offersTour: z.boolean(),
});
export type ShellContext = z.infer<typeof ShellContext>;

export const shellMethods = {
  /** Also says that the UI has loaded: the shell ends the subscriptions of the page before it. */
  'shell/context': { params: Empty, result: ShellContext },
  /** While the UI has the focus the user is not typing in an editor, so a diff may cover one. */
  'shell/focusChanged': { params: z.object({ focused: z.boolean() }), result: Empty },
  /** Applies them to the shown session. For a new one they arrive in the next context. */
  'shell/choose': { params: Choices, result: Empty },
  /** Creates the new session with its choices, and shows it. If it exists by now, that is the answer. */
  'shell/createSession': { params: Empty, result: z.object({ sessionId: Id }) },
  /** With no id, a new one. */
  'shell/showSession': { params: z.object({ sessionId: Id.optional() }), result: Empty },
  /** Opens the shell's model picker. The pick arrives in the next context. */
  'shell/pickModel': { params: z.object({ current: z.string().optional() }), result: Empty },
  /** Brings a proposed change into view. */
  'shell/review': { params: z.object({ waitId: Id }), result: Empty },
  /** `path` is absolute or relative to the workspace. */
  'shell/openFile': { params: z.object({ path: z.string(), line: z.int().optional() }), result: Empty },
  /** Puts code at the cursor of the editor that was last active. */
  'shell/insertCode': { params: z.object({ text: z.string() }), result: Empty },
  /** The workspace's symbols that match. A path is relative to the workspace, and `icon` names a codicon. */
  'shell/findSymbols': {
    params: z.object({ query: z.string() }),
    result: z.object({
      symbols: z.array(z.object({ name: z.string(), icon: z.string(), path: z.string(), lines: Lines })),
    }),
  },
  /** The editor's errors and warnings, for a model to read. */
  'shell/problems': { params: Empty, result: z.object({ findings: z.array(Finding) }) },
  /** The files behind the URIs of a drop, with paths relative to the workspace when inside it. */
  'shell/resolveUris': {
    params: z.object({ uris: z.array(z.string()) }),
    result: z.object({ paths: z.array(z.string()) }),
  },
  /** Asks what to rewind, shows the preview, and rewinds to this item. A rewind's own item undoes it. */
  'shell/rewind': { params: z.object({ to: Id }), result: Empty },
  /** Asks for a model, sends the prompt behind this item to it in a fork, and shows the fork. */
  'shell/retry': { params: z.object({ at: Id }), result: Empty },
  /** Forks at this item into a git worktree, and shows the fork. */
  'shell/forkWorktree': { params: z.object({ at: Id }), result: Empty },
  /** Shows all that the session changed. */
  'shell/showChanges': { params: Empty, result: Empty },
  /** For the session's worktree: shows the comparison, proposes its changes, or removes it. */
  'shell/worktree': { params: z.object({ action: z.enum(['compare', 'apply', 'remove']) }), result: Empty },
  /** Opens the microphone, and sends `shell/recorded` until it answers: when it is stopped, or its source ends. */
  'shell/record': { params: z.object({ recordingId: Id }), result: Empty },
  'shell/stopRecording': { params: z.object({ recordingId: Id }), result: Empty },
  /** Asks where to, and writes an attachment there. */
  'shell/download': { params: z.object({ attachmentId: Id, name: z.string() }), result: Empty },
  'shell/showMemory': { params: Empty, result: Empty },
  'shell/openConfig': { params: Empty, result: Empty },
  'shell/openFolder': { params: Empty, result: Empty },
  'shell/manageTrust': { params: Empty, result: Empty },
  /** Keeps a key in secret storage, and answers once the host has been lent it. */
  'shell/storeKey': { params: z.object({ variable: z.string(), key: z.string() }), result: Empty },
  'shell/startTour': { params: Empty, result: Empty },
};

export type ShellMethodName = keyof typeof shellMethods;
export type ShellParams<M extends ShellMethodName> = z.infer<(typeof shellMethods)[M]['params']>;
export type ShellResult<M extends ShellMethodName> = z.infer<(typeof shellMethods)[M]['result']>;

/** Where the user is among the automations. With nothing, at their list. */
export interface AutomationsRoute {
  automation?: string;
  occurrence?: string;
  form?: 'new' | 'edit';
}

/** From the shell to the UI. */
export interface ShellNotifications {
  'shell/contextChanged': ShellContext;
  /** The shell's connection to the host is gone, and the UI's subscriptions with it. */
  'shell/connectionLost': Record<string, never>;
  'shell/focusInput': Record<string, never>;
  /** A prompt that a rewind took out of the conversation. It joins what is in the input. */
  'shell/restorePrompt': { text: string };
  /** Opens a prompt of the shown session for editing. */
  'shell/editPrompt': { itemId: string; text: string };
  /** A message that a search found, to scroll to. */
  'shell/showItem': { sessionId: string; itemId: string };
  /** The file in the active editor, and its selected lines. It is sent when either changes, and once the UI has loaded. */
  'shell/activeFile': { file?: FileReference };
  /** They go with the next message. */
  'shell/addReferences': { references: FileReference[] };
  /** A message from one of the shell's commands. It queues behind a run. Where nothing can be sent, it joins the draft. */
  'shell/send': { text: string; references: FileReference[] };
  'shell/showAutomations': AutomationsRoute;
  'shell/showSetup': Record<string, never>;
  'shell/showTools': Record<string, never>;
  'shell/showVoices': Record<string, never>;
  'shell/showMedia': Record<string, never>;
  /** 16-bit little-endian samples in mono, in base64. */
  'shell/recorded': { recordingId: string; data: string; rate: number };
  /** One of the shell's commands. `dictate` starts or finishes, and `stop` cancels all listening and speaking. */
  'shell/voice': { action: 'dictate' | 'readLast' | 'toggleReading' | 'toggleHandsFree' | 'stop' };
  /** The shell has set a media route. */
  'shell/routesChanged': Record<string, never>;
}
