// The interactive chat: it joins the keyboard, the screen and a session.
import { fileURLToPath } from 'node:url';
import type { Client } from '../../../../protocol/client.ts';
import { OUTCOME_STATUS } from '../../../../protocol/outcomes.ts';
import type { Mode } from '../../../../protocol/resources.ts';
import { readBuild } from '../../daemon/runtime.ts';
import type { Context } from '../context.ts';
import { inEditor } from '../editor.ts';
import type { FollowFlags } from '../follow-run.ts';
import type { RunFlags } from '../run-flags.ts';
import { chosenAnswer } from '../waits.ts';
import { SPIN_MS, statusOf } from './activity.ts';
import { answerOf } from './asking.ts';
import { span } from './cells.ts';
import { findCommand, type Chat } from './commands.ts';
import type { Conversation } from './conversation.ts';
import { History } from './history.ts';
import { Input, type Typed } from './input.ts';
import { Keyboard } from './keyboard.ts';
import { Screen, type Frame } from './screen.ts';
import { Suggestions } from './suggestions.ts';
import { Tab } from './tab.ts';
import { paintFor, type ThemeName } from './theme.ts';

type Flags = RunFlags & FollowFlags & { theme: ThemeName };

/** Auto is left out, so that one key too many starts no commands. */
const NEXT_MODE: Record<Mode, Mode> = { ask: 'accept_edits', accept_edits: 'plan', plan: 'ask', auto: 'ask' };
/** How long quitting waits for the host to take a cancellation. */
const CANCEL_MS = 3000;
const SIGNALS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };
const NO_MODEL = 'No model is set up. Set a key such as ANTHROPIC_API_KEY and start again, or see "cairn doctor".';

class TerminalChat implements Chat {
  readonly client: Client;
  readonly screen: Screen;
  readonly #context: Context;
  readonly #flags: Flags;
  readonly #history: History;
  readonly #input: Input;
  readonly #keyboard: Keyboard;
  readonly #ended = Promise.withResolvers<number>();
  #tab: Tab;
  /** Messages and commands take effect in the order that they were typed. */
  #turn: Promise<unknown> = Promise.resolve();
  /** How many messages the host has yet to take. */
  #unsent = 0;
  #usualModel: string | undefined;
  /** Takes the place of the status until the next key. */
  #hint = '';
  #lastKey = '';

  constructor(context: Context, flags: Flags) {
    this.#context = context;
    this.#flags = flags;
    this.client = context.client;
    this.screen = new Screen(process.stdout, paintFor(flags.theme, context.host.environment.variables), () =>
      this.#compose(),
    );
    this.#history = new History(context.host.home, context.workspace());
    this.#tab = new Tab(context, flags, this.screen);
    const suggestions = new Suggestions(this);
    this.#input = new Input({
      screen: this.screen,
      history: this.#history,
      suggest: (before) => suggestions.after(before),
      asked: () => this.#tab.asking.wait,
      isRunning: () => this.#isBusy && this.conversation.state?.run?.status !== 'interrupted',
      submit: (typed) => this.#submit(typed),
    });
    this.#keyboard = new Keyboard(process.stdin, process.stdout, {
      key: (name, text) => this.#press(name, text),
      paste: (text) => this.#input.paste(text),
    });
  }

  get conversation(): Conversation {
    return this.#tab.conversation;
  }

  get #isBusy(): boolean {
    return this.#unsent > 0 || this.conversation.state?.run !== undefined;
  }

  /** Resolves with the exit status. */
  async run(prompt: string | undefined): Promise<number> {
    const spinning = setInterval(
      () => this.conversation.state?.run?.status === 'running' && this.screen.refresh(),
      SPIN_MS,
    );
    const restore = (): void => {
      clearInterval(spinning);
      this.screen.close();
      this.#keyboard.release();
    };
    process.on('exit', restore);
    for (const [signal, status] of Object.entries(SIGNALS)) process.on(signal, () => this.quit(status));
    process.stdin.on('end', () => this.quit()).on('error', () => this.quit(SIGNALS.SIGHUP));
    try {
      this.#keyboard.take();
      const greeting = this.#greet();
      this.#turn = greeting.catch(() => {});
      await Promise.race([greeting, this.#ended.promise]);
      if (prompt?.trim()) this.#submit({ text: prompt, queue: false, begunAt: undefined });
      const status = await this.#ended.promise;
      this.#input.clear();
      this.#tab.close();
      return status;
    } finally {
      restore();
    }
  }

  async open(session?: string): Promise<void> {
    const { model, mode } = this.conversation;
    this.#tab.close();
    // An old session keeps its own settings.
    const own = session
      ? { model: undefined, mode: undefined, agent: undefined, readDir: [], writeDir: [] }
      : { model, mode };
    this.#tab = new Tab(this.#context, { ...this.#flags, file: undefined, ...own, session }, this.screen);
    this.screen.gap();
    this.screen.line(session ? `── Session ${session}` : '── New session', 'bold');
    if (session) await this.conversation.open();
  }

  setTheme(name: ThemeName): void {
    this.screen.paint = paintFor(name, this.#context.host.environment.variables);
  }

  offer(text: string): void {
    this.#input.offer(text);
  }

  quit(status = 0): void {
    this.#ended.resolve(status);
  }

  async #greet(): Promise<void> {
    const { client, screen } = this;
    const workspace = this.#context.workspace();
    const { version } = readBuild(this.#context.host.runtime);
    screen.print([[span(`Cairn ${version}`, 'bold'), span(` in ${fileURLToPath(workspace)} · /help`, 'dim')]]);
    const [{ model }, project] = await Promise.all([
      client.call('model/current', { workspace }),
      client.call('project/status', { workspace }),
    ]);
    this.#usualModel = model;
    if (!project.trusted && project.settings.length > 0)
      screen.line('Some settings of this project are left out until you consent: cairn trust', 'yellow');
    if ((this.#flags.session ?? this.#flags.agent ?? this.#flags.workflow) !== undefined)
      await this.conversation.open();
    if (!model && !this.conversation.model && !this.#flags.agent) screen.line(NO_MODEL, 'yellow');
    screen.refresh();
  }

  #compose(): Frame {
    const { state, model = this.#usualModel, mode } = this.conversation;
    const above = this.#tab.liveRows();
    const hint = this.#hint || (this.#input.isInTheWay ? 'To answer, first send this or clear it with Ctrl+U.' : '');
    const isKnown = model !== undefined || state !== undefined;
    const status = hint ? span(`  ${hint}`, 'yellow') : span(isKnown ? `  ${statusOf(model, mode, state)}` : '', 'dim');
    const input = this.#input.layOut([status]);
    return { rows: [...above, ...input.rows], cursor: { ...input.cursor, row: above.length + input.cursor.row } };
  }

  #press(key: string, text: string | undefined): void {
    const isAgain = key === this.#lastKey;
    this.#lastKey = key;
    this.#hint = '';
    this.screen.refresh();
    if (key === 'ctrl+c') return this.#interrupt(isAgain);
    if (key === 'escape') return this.#input.closeMenu() ? undefined : this.#cancel();
    // After what was typed before it has been sent.
    if (key === 'ctrl+d' && this.#input.isEmpty) return this.#inTurn(() => this.quit());
    if (key === 'ctrl+g') return this.#inEditor();
    if (key === 'ctrl+l') return this.screen.clear();
    if (key === 'ctrl+z' && process.platform !== 'win32') return this.#suspend();
    if (key === 'shift+tab') return this.#inTurn(() => this.conversation.setMode(NEXT_MODE[this.conversation.mode]));
    this.#input.press(key, text);
  }

  #interrupt(isAgain: boolean): void {
    if (isAgain) {
      const quit = (): void => this.quit(OUTCOME_STATUS.cancelled);
      setTimeout(quit, CANCEL_MS).unref();
      return this.#inTurn(quit);
    }
    this.#hint = 'Ctrl+C again quits.';
    if (this.#isBusy) this.#cancel();
    else this.#input.clear();
  }

  #cancel(): void {
    this.#tab.asking.drop();
    const cancel = async (): Promise<void> => this.offer((await this.conversation.cancel()).join('\n'));
    // It overtakes a slow command, but not the message whose run it is to end.
    if (this.#unsent > 0) this.#inTurn(cancel);
    else this.#turn = Promise.all([this.#turn, cancel().catch((error: unknown) => this.screen.report(error))]);
  }

  /** Raw mode turns the terminal's own Ctrl+Z off. The signal returns once the shell has brought the job back. */
  #suspend(): void {
    this.#lendTerminal(() => process.kill(0, 'SIGTSTP'));
  }

  #inEditor(): void {
    const file = { name: 'message', content: this.#input.message, otherwise: 'type the message here' };
    this.#lendTerminal(() =>
      inEditor(this.#context, file, async (text) => this.#input.replace(text)).catch((error) =>
        this.screen.report(error),
      ),
    );
  }

  /** `use` must block for as long as it has the terminal. */
  #lendTerminal(use: () => unknown): void {
    this.screen.flush();
    this.#keyboard.release();
    use();
    this.#keyboard.take();
  }

  #submit({ text, queue, begunAt }: Typed): void {
    const { asking } = this.#tab;
    const typed = text.trim();
    const [, name = '', argument = ''] = /^\/(\S+)\s*(.*)$/s.exec(typed) ?? [];
    const command = findCommand(name);
    if (command?.choices && !argument) return this.offer(`/${command.name} `);
    if (!command && begunAt?.kind === 'question' && begunAt === asking.wait) {
      const send = (answer: string): Promise<boolean> => this.conversation.send(answer, false, begunAt.id);
      return this.#inTurn(() => asking.reply(begunAt, typed, send), text);
    }
    if (!command && begunAt && begunAt === asking.wait) {
      const answer = answerOf(begunAt, typed);
      if (answer) return this.#inTurn(() => (begunAt === asking.wait ? asking.answer(answer) : undefined), text);
      this.#hint = 'Enter denies, with this as the reason.';
      return this.offer(`n ${typed}`);
    }
    const missed = begunAt ?? this.conversation.state?.waits[0];
    if (missed?.kind === 'approval' && chosenAnswer(missed, typed)) {
      this.#hint = 'That answered nothing: it was typed before the last change above.';
      return;
    }
    this.#history.add(text);
    if (command) {
      this.screen.gap();
      return this.#inTurn(() => command.run(this, argument));
    }
    this.#unsent++;
    this.#inTurn(() => this.conversation.send(typed, queue).finally(() => this.#unsent--), text);
  }

  /** If it fails, `typed` goes back into the input. */
  #inTurn(work: () => unknown, typed = ''): void {
    this.#turn = this.#turn.then(work).then(
      () => this.screen.refresh(),
      (error: unknown) => {
        this.screen.report(error);
        this.offer(typed);
        this.#input.closeMenu();
      },
    );
  }
}

export async function chat(context: Context, flags: Flags, prompt: string | undefined): Promise<void> {
  context.setStatus(await new TerminalChat(context, flags).run(prompt));
}
