// A session that an editor has open. It shows what any client does there, and takes the editor's prompts.
import { fileURLToPath } from 'node:url';
import type {
  LoadSessionResponse,
  McpServer,
  SessionConfigOption,
  SessionUpdate,
  StopReason,
} from '@agentclientprotocol/sdk';
import type { Client } from '../../../../protocol/client.ts';
import { CairnError, messageOf } from '../../../../protocol/errors.ts';
import { followSession, type Following } from '../../../../protocol/follow.ts';
import type { Item, Patch, ReplyItem, SessionState } from '../../../../protocol/items.ts';
import type { Session, Wait } from '../../../../protocol/resources.ts';
import type { View } from '../../../../protocol/view.ts';
import { optionOrText } from '../../../../protocol/waits.ts';
import { questionInWords, type Editor } from './asking.ts';
import { Mirror } from './mirror.ts';
import type { Message } from './prompt.ts';
import { lendServers } from './servers.ts';
import { changeOf, modelsOf, modesOf, optionsOf, type Models } from './settings.ts';
import { Turn } from './turn.ts';

const ATTACH = {
  name: 'attach',
  description: 'Follow the run that is active in this session, and answer what it asks',
};

export interface SessionParts {
  client: Client;
  editor: Editor;
  warn: (message: string) => void;
}

export class OpenSession {
  readonly #parts: SessionParts;
  readonly #id: string;
  readonly #mirror: Mirror;
  readonly #turns = new Set<Turn>();
  #state: Pick<SessionState, 'session' | 'waits'> & Partial<SessionState>;
  #models: Models = { all: [] };
  #following: Following | undefined;
  #takeBackServers: (() => void) | undefined;
  #lastReply: ReplyItem | undefined;
  #isSilent = false;
  /** The id of the question that the last turn ended with. */
  #question: string | undefined;

  constructor(parts: SessionParts, session: Session) {
    this.#parts = parts;
    this.#id = session.id;
    this.#state = { session, waits: [] };
    this.#mirror = new Mirror(fileURLToPath(session.workspace), (update) => this.#send(update));
  }

  /** With `replay`, the editor is first sent all that has happened. */
  async open(servers: McpServer[], replay: boolean): Promise<LoadSessionResponse> {
    const { client, warn } = this.#parts;
    const sessionId = this.#id;
    this.#takeBackServers = await lendServers(client, sessionId, servers);
    const models = modelsOf(client, this.#state.session.workspace);
    const { promise: first, resolve, reject } = Promise.withResolvers<View>();
    let latest: View | undefined;
    let isShown = false;
    this.#following = followSession(client, sessionId, {
      attends: true,
      mayForget: () => isShown,
      view: (view, patches) => (isShown ? this.#show(view, patches) : resolve((latest = view))),
      error: (error) => (isShown ? warn(error.message) : reject(error)),
    });
    const start = await first;
    const earlier = replay ? await this.#itemsBefore(start.earlier) : [];
    this.#models = await models;

    const view = latest ?? start;
    this.#state = view.state;
    this.#isSilent = !replay;
    this.#mirror.update({ ...view, items: [...earlier, ...view.items] });
    if (view.state.waits.length > 0)
      this.#mirror.note(`[This session waits for you. Send /${ATTACH.name} to answer here.]`);
    this.#isSilent = false;
    isShown = true;
    return { modes: modesOf(view.state.session), configOptions: this.#options() };
  }

  /** An editor ignores these for a session that it does not know yet. */
  async announceCommands(): Promise<void> {
    const { items } = await this.#parts.client.call('slashCommand/list', { workspace: this.#state.session.workspace });
    const commands = items
      .filter(({ name }) => name !== ATTACH.name)
      .map(({ name, description, argumentHint: hint }) => ({ name, description, input: hint ? { hint } : undefined }));
    this.#send({ sessionUpdate: 'available_commands_update', availableCommands: [...commands, ATTACH] });
  }

  async set(option: string, value: unknown): Promise<SessionConfigOption[]> {
    const session = await this.#parts.client.call('session/update', {
      sessionId: this.#id,
      ...changeOf(option, value),
    });
    return optionsOf(session, this.#models);
  }

  async prompt(message: Message): Promise<StopReason> {
    const turn = new Turn({
      ...this.#parts,
      sessionId: this.#id,
      send: (update) => this.#send(update),
      waits: () => this.#state.waits,
      catchUp: async () => this.#following?.catchUp(),
    });
    this.#turns.add(turn);
    try {
      const runId = await this.#runFor(message);
      this.#mirror.answeredRun = runId;
      const stop = await turn.follow(runId);
      if (typeof stop !== 'string') this.#ask(stop);
      await this.#afterTurn().catch((error: unknown) => this.#parts.warn(messageOf(error)));
      if (stop === 'end_turn' && this.#lastReply?.runId === runId && this.#lastReply.truncated) return 'max_tokens';
      return typeof stop === 'string' ? stop : 'end_turn';
    } catch (error) {
      // The protocol has no other answer to a cancel, and an editor would show an error.
      if (!turn.isCancelled) throw error;
      this.#parts.warn(messageOf(error));
      return 'cancelled';
    } finally {
      this.#turns.delete(turn);
    }
  }

  cancel(): void {
    for (const turn of this.#turns) turn.cancel();
  }

  close(): void {
    this.#following?.stop();
    this.#takeBackServers?.();
  }

  #send(update: SessionUpdate): void {
    if (this.#isSilent) return;
    // If this fails the editor has left, which ends the connection.
    this.#parts.editor.context.notify('session/update', { sessionId: this.#id, update }).catch(() => {});
  }

  #options(): SessionConfigOption[] {
    return optionsOf(this.#state.session, this.#models);
  }

  async #itemsBefore(page: string | undefined): Promise<Item[]> {
    const pages: Item[][] = [];
    for (let before = page; before;) {
      const { items, earlier } = await this.#parts.client.call('session/items', { sessionId: this.#id, before });
      pages.unshift(items);
      before = earlier;
    }
    return pages.flat();
  }

  #show(view: View, patches?: readonly Patch[]): void {
    const [before, now] = [this.#state.session, view.state.session];
    this.#state = view.state;
    this.#lastReply = view.items.findLast((item) => item.kind === 'reply');
    this.#mirror.update(view, patches);
    if (now.title !== before.title) this.#send({ sessionUpdate: 'session_info_update', title: now.title });
    if (now.mode !== before.mode) this.#send({ sessionUpdate: 'current_mode_update', currentModeId: now.mode });
    if (now.mode !== before.mode || now.pins.model !== before.pins.model || now.model !== before.model)
      this.#send({ sessionUpdate: 'config_option_update', configOptions: this.#options() });
    for (const turn of this.#turns) turn.stateChanged();
  }

  #ask(question: Wait): void {
    this.#question = question.id;
    this.#mirror.note(questionInWords(question));
  }

  async #runFor({ text, attachments }: Message): Promise<string> {
    const { client } = this.#parts;
    await this.#following?.catchUp();
    const { run, waits } = this.#state;
    if (text.trim() === `/${ATTACH.name}`) {
      if (!run) throw new CairnError('run_not_active', 'No run is active in this session. Send a prompt to start one.');
      if (run.status === 'paused') await client.call('run/resume', { runId: run.id });
      return run.id;
    }

    const question = waits.find(({ id }) => id === this.#question);
    const said = question ? optionOrText(question, text.trim()) : text;
    this.#mirror.typed.push(said);
    try {
      const { runId, effect } = await client.call('session/send', {
        sessionId: this.#id,
        text: said,
        attachments,
        queue: !question,
        waitId: question?.id,
      });
      if (effect === 'answered') this.#mirror.typed.pop();
      if (question) await this.#following?.catchUp();
      return runId;
    } catch (error) {
      this.#mirror.typed.pop();
      throw error;
    }
  }

  async #afterTurn(): Promise<void> {
    const { client } = this.#parts;
    const sessionId = this.#id;
    await client.call('session/markRead', { sessionId, revision: this.#state.session.revision });
    const { used, window: size } = await client.call('session/context', { sessionId });
    const amount = this.#state.usage?.cost;
    this.#send({
      sessionUpdate: 'usage_update',
      used,
      size,
      cost: amount === undefined ? undefined : { amount, currency: 'USD' },
    });
  }
}
