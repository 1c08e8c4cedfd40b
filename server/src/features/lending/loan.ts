// What one client has lent: its tools and hooks, as the agent sees any others.
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { messageOf } from '../../../../protocol/errors.ts';
import type { Params } from '../../../../protocol/methods.ts';
import type { Finding } from '../../../../protocol/methods/runs.ts';
import {
  lenderMethods,
  type LenderMethod,
  type LenderParams,
  type LenderResult,
  type LentTool,
  type ToolCall,
} from '../../../../protocol/methods/tools.ts';
import type { Hooks } from '../../agent/feature.ts';
import type { Execution, Tool, ToolOutput } from '../../agent/tool.ts';
import { InputError } from '../../agent/toolbox.ts';
import { showFindings } from '../../attachments/findings.ts';
import type { Caller } from '../../api/handler.ts';
import { describeTool } from '../../tools/outside/describe.ts';
import { withFiles } from '../../tools/outside/files.ts';
import { WorkspaceError } from '../../workspace/workspace.ts';

/** What a tool with `readsPath` reads. */
interface Read {
  uri: string;
  show(findings: Finding[]): string;
}

/** The calls that lenders are answering, by id. A call may outlast its loan. */
export type OpenCalls = Map<string, { lender: Caller; execution: Execution }>;

export class Loan {
  readonly lender: Caller;
  readonly source: string;
  readonly sessionId: string | undefined;
  readonly tools: Tool[];
  readonly hooks: Hooks = {};
  /** The runs that have had it. They keep it when the lender leaves, so that its vetoes hold and its calls get an answer. */
  readonly runIds = new Set<string>();
  /** A later offer has a higher one. */
  readonly order: number;
  readonly #loanId: string;
  readonly #open: OpenCalls;

  constructor(
    lender: Caller,
    { source, sessionId, loanId = source, tools = [], hooks = [] }: Params<'tool/lend'>,
    order: number,
    open: OpenCalls,
  ) {
    this.#open = open;
    this.order = order;
    this.lender = lender;
    this.source = source;
    this.sessionId = sessionId;
    this.#loanId = loanId;
    this.tools = tools.map((tool) => this.#toolOf(tool));
    if (hooks.includes('beforeTool'))
      this.hooks.beforeTool = async (call, signal) =>
        (await this.#ask('hook/beforeTool', { loanId, call }, signal))?.veto;
    if (hooks.includes('afterTool'))
      this.hooks.afterTool = (call, result, signal) => this.#ask('hook/afterTool', { loanId, call, result }, signal);
    if (hooks.includes('step')) this.hooks.step = (step, signal) => this.#ask('hook/step', { loanId, step }, signal);
  }

  get isLive(): boolean {
    return !this.lender.left.aborted;
  }

  #toolOf(lent: LentTool): Tool {
    const { name, unasked, readOnly, readsPath, checksInput } = lent;
    const loanId = this.#loanId;
    const id = `client:${this.source}/${name}`;
    const tool: Tool = {
      id,
      ...describeTool(lent, 'Simplify it, or set checksInput and answer tool/check.'),
      unasked,
      kind: readsPath ? 'read' : 'call',
      own: this.sessionId !== undefined,
      check: async (input, signal) => {
        if (!this.isLive) throw new WorkspaceError(`Not run: the program that lent ${name} has disconnected.`);
        if (!checksInput) return;
        const { problems } = await this.#ask('tool/check', { loanId, name, input }, signal);
        if (problems.length > 0) throw new InputError(tool, problems);
      },
      prepare: (input, { sessionId, workspace }) => {
        const call = { sessionId, tool: id, name, input };
        if (!readsPath) return { kind: 'call', input, unasked, readOnly, run: (it) => this.#call(call, it) };
        const place = workspace.locate(typeof input.path === 'string' && input.path ? input.path : '.');
        const read: Read = {
          uri: pathToFileURL(place.path).href,
          show: (findings) => showFindings(findings, place, workspace).join('\n'),
        };
        return { kind: 'read', place, run: (it) => this.#call(call, it, read) };
      },
    };
    return tool;
  }

  async #call(partial: Omit<ToolCall, 'id' | 'runId'>, execution: Execution, read?: Read): Promise<ToolOutput> {
    const { callId, runId, signal } = execution;
    const params = { loanId: this.#loanId, uri: read?.uri, call: { ...partial, id: callId, runId } };
    this.#open.set(callId, { lender: this.lender, execution });
    try {
      const { text, failed, findings = [], files = [] } = await this.#ask('tool/call', params, signal);
      return await withFiles({ text: read?.show(findings) || text, failed }, files, signal);
    } finally {
      this.#open.delete(callId);
    }
  }

  #ask<M extends LenderMethod>(method: M, params: LenderParams<M>, signal: AbortSignal): Promise<LenderResult<M>>;
  async #ask(method: LenderMethod, params: object, signal: AbortSignal): Promise<unknown> {
    const answer = await this.lender.ask(method, params, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      if (this.isLive) throw new WorkspaceError(messageOf(error));
      const doubt = method === 'tool/call' ? ' The effects are unknown: check them before trying again.' : '';
      throw new WorkspaceError(`The program that lent it has disconnected.${doubt}`);
    });
    const { data, error } = lenderMethods[method].result.safeParse(answer ?? null);
    if (!error) return data;
    throw new WorkspaceError(`The program that lent it gave a wrong answer to ${method}. ${z.prettifyError(error)}`);
  }
}
