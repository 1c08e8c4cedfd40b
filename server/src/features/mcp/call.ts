// One call of a server's tool. It goes on in the background while the run waits for the answer to a question of it.
import type { ElicitRequestParams, ElicitResult, Progress } from '@modelcontextprotocol/client';
import { messageOf } from '../../../../protocol/errors.ts';
import type { Execution, ToolOutput } from '../../agent/tool.ts';
import type { ServerTool } from './catalogue.ts';
import type { Connection } from './connection.ts';
import { outputOf, pagesToVisit } from './content.ts';
import { Form } from './form.ts';
import type { Server, Starter } from './server.ts';

const ANSWER_TIMEOUT_MS = 24 * 60 * 60 * 1000;
/** The call keeps its own time, since the SDK's clock cannot stop for a question. */
const NEVER_MS = 2 ** 31 - 1;

interface Asked {
  form: Form;
  /** Aborts when the server no longer wants the answer. */
  signal: AbortSignal;
  reply(result: ElicitResult): void;
}

export class ServerCall {
  readonly #server: Server;
  readonly #held: Map<string, ServerCall>;
  readonly #timedOut = new AbortController();
  readonly #asked: Asked[] = [];
  #changed = Promise.withResolvers<void>();
  #output: ToolOutput | undefined;
  #execution: Execution | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(server: Server, held: Map<string, ServerCall>) {
    this.#server = server;
    this.#held = held;
  }

  get isAsking(): boolean {
    return this.#asked.length > 0;
  }

  start(tool: ServerTool, input: Record<string, unknown>, starter: Starter, execution: Execution): Promise<ToolOutput> {
    const { signal: stopped, callId } = execution;
    const signal = AbortSignal.any([stopped, this.#timedOut.signal]);
    const send = async ({ client }: Connection): Promise<ToolOutput> => {
      this.#server.calls.add(this);
      this.#wind();
      const calling = client.callTool(
        { name: tool.name, arguments: input },
        {
          signal,
          timeout: NEVER_MS,
          onprogress: (progress) => this.#show(progress),
          // With no outputSchema: a result that strays from it is still of use to a model.
          toolDefinition: { name: tool.name, inputSchema: { ...tool.inputSchema, type: 'object' } },
        },
      );
      return outputOf(await calling.catch(pagesToVisit), signal);
    };
    void this.#server
      .use({ config: starter.config, environment: starter.environment, signal, mayStart: true }, send)
      .catch((error: unknown) => ({ failed: true, text: this.#explain(error, stopped) }))
      .then((output) => {
        this.#output = output;
        this.#server.calls.delete(this);
        clearTimeout(this.#timer);
        if (signal.aborted) for (const asked of this.#asked.splice(0)) asked.reply({ action: 'cancel' });
        if (stopped.aborted) this.#held.delete(callId);
        this.#changed.resolve();
      });
    return this.#follow(execution);
  }

  ask(params: ElicitRequestParams, signal: AbortSignal): Promise<ElicitResult> {
    return new Promise((reply) => {
      this.#asked.push({ form: new Form(this.#server.name, params), signal, reply });
      this.#wind();
      this.#changed.resolve();
    });
  }

  async resume(answer: string | undefined, execution: Execution): Promise<ToolOutput> {
    this.#held.delete(execution.callId);
    const [asked] = this.#asked;
    const isLate = !asked || asked.signal.aborted;
    const result = isLate ? ({ action: 'cancel' } as const) : asked.form.take(answer);
    if (result) this.#asked.shift()?.reply(result);
    this.#wind();
    const output = await this.#follow(execution);
    if (!isLate || output.question) return output;
    return { ...output, text: `[The server stopped waiting before the user answered its question.]\n${output.text}` };
  }

  /** To its next question, or its end. */
  async #follow(execution: Execution): Promise<ToolOutput> {
    const { callId, signal } = execution;
    this.#execution = execution;
    while (!this.#output && !this.isAsking) await (this.#changed = Promise.withResolvers()).promise;
    this.#execution = undefined;
    signal.throwIfAborted();
    const [asked] = this.#asked;
    if (!asked) return this.#output ?? { text: '' };
    this.#held.set(callId, this);
    return { text: '', question: asked.form.question };
  }

  #show({ progress, total, message }: Progress): void {
    this.#wind();
    this.#execution?.progress(`${[total ? `${progress}/${total}` : progress, message].join(' ').trim()}\n`);
  }

  #wind(): void {
    clearTimeout(this.#timer);
    if (this.#output) return;
    const ms = this.isAsking ? ANSWER_TIMEOUT_MS : this.#server.timeoutMs;
    this.#timer = setTimeout(() => this.#timedOut.abort('Timed out'), Math.min(ms, NEVER_MS)).unref();
  }

  #explain(error: unknown, stopped: AbortSignal): string {
    if (stopped.aborted || !this.#timedOut.signal.aborted) return messageOf(error);
    const { name, timeoutMs } = this.#server;
    return `The MCP server "${name}" was silent for ${timeoutMs / 1000} s, its timeout_s, so the call was cancelled. Its effects are unknown.`;
  }
}
