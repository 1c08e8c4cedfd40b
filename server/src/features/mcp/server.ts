// One server over its life: started when needed, started again after a crash, and stopped when idle.
import { CairnError, messageOf } from '../../../../protocol/errors.ts';
import type { ServerInput, ServerStatus } from '../../../../protocol/methods/mcp.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Need } from '../../agent/feature.ts';
import type { Catalogue } from './catalogue.ts';
import type { Asker, Connection } from './connection.ts';
import { Inputs } from './inputs.ts';
import { launchOf, MissingInputs, type Endpoint, type Identity, type Program } from './launch.ts';
import { ServerLog } from './log.ts';
import type { Account } from './oauth.ts';
import type { Vault } from './vault.ts';
import { within } from './within.ts';

/** How long a list of completions waits for a server to start. */
export const MENU_WAIT_MS = 2000;
const DEFAULT_WAIT_S = 5;
const DEFAULT_TIMEOUT_S = 300;
const IDLE_MS = 30 * 60 * 1000;
const MAX_BACKOFF_MS = 60_000;

export type Starter = Pick<Need, 'config' | 'environment'>;
type Demand = Starter & Pick<Need, 'signal' | 'mayStart'>;

interface ServerParts {
  parts: AgentParts;
  version: string;
  vault: Vault;
  /** Throws when there is no room for it. */
  makeRoom(): void;
}

interface Life {
  connection: Promise<Connection>;
  ended: AbortController;
  startedAt: number;
  isReady: boolean;
}

export function transportOf({ url, type }: Identity['definition']): ServerStatus['transport'] {
  return url ? (type === 'sse' ? 'sse' : 'http') : 'stdio';
}

export class Server {
  readonly identity: Identity;
  readonly name: string;
  readonly calls = new Set<Asker>();
  readonly log = new ServerLog();
  readonly inputs: Inputs;
  /** It outlasts the process, so that a model's tools stay the same across a restart. */
  catalogue: Catalogue | undefined;
  /** Of an HTTP server, once it has been tried. */
  account: Account | undefined;
  usedAt = 0;
  readonly #parts: ServerParts;
  #life: Life | undefined;
  #failure: { status: ServerStatus['status']; problem: string; inputs?: ServerInput[]; at: number } | undefined;
  /** In a row, with no request answered in between. */
  #failures = 0;
  #idle: NodeJS.Timeout | undefined;
  #closing: Promise<unknown> = Promise.resolve();
  #isRetired = false;

  constructor(identity: Identity, parts: ServerParts) {
    this.identity = identity;
    this.name = identity.name;
    this.inputs = new Inputs(parts.vault, identity);
    this.#parts = parts;
  }

  get isRunning(): boolean {
    return this.#life !== undefined;
  }

  get timeoutMs(): number {
    return (this.identity.definition.timeout_s ?? DEFAULT_TIMEOUT_S) * 1000;
  }

  describe(): Omit<ServerStatus, 'origin'> {
    const { catalogue } = this;
    const running = this.#life && (this.#life.isReady ? 'ready' : 'starting');
    const failure = running ? undefined : this.#failure;
    return {
      name: this.name,
      transport: transportOf(this.identity.definition),
      status: running ?? failure?.status ?? 'stopped',
      problem: failure?.problem,
      inputs: failure?.inputs,
      tools: catalogue?.tools.length ?? 0,
      prompts: catalogue?.prompts.length ?? 0,
      resources: catalogue?.resources.length ?? 0,
      warnings: catalogue?.warnings.map((warning) => `The MCP server "${this.name}": ${warning}`) ?? [],
    };
  }

  /**
   * Gets its lists, if that can be done in time: in `waitMs`, and within `wait_s` of its start. One that has failed is
   * tried again in the background, less and less often. Only a server that is "wanted" is waited for to the end.
   */
  async prepare(need: Demand, waitMs: number | 'wanted'): Promise<void> {
    if (!need.mayStart) return;
    const failure = this.#failure;
    const backoff = Math.min(MAX_BACKOFF_MS, 1000 * (2 ** (this.#failures - 1) - 1));
    const isDue = failure ? performance.now() - failure.at >= backoff : !this.catalogue;
    const isAwaited = waitMs === 'wanted' && !this.catalogue;
    const life = this.#life ?? (isDue || isAwaited ? this.#start(need) : undefined);
    if (!life || (!life.isReady && !isAwaited && (failure || this.catalogue))) return;
    const allowed = (this.identity.definition.wait_s ?? DEFAULT_WAIT_S) * 1000;
    const since = life.isReady ? (await life.connection).listingSince : life.startedAt;
    const left = Math.min(waitMs === 'wanted' ? Infinity : waitMs, since + allowed - performance.now());
    const listed = life.connection.then((connection) => connection.listed).catch(() => {});
    await within(listed, need.signal, isAwaited ? undefined : left);
  }

  /** Makes requests, after starting it if need be. Throws a CairnError that says what to do. */
  async use<T>(need: Demand, ask: (connection: Connection) => Promise<T>): Promise<T> {
    for (let isRetry = false; ; isRetry = true) {
      const life = this.#life ?? this.#start(need);
      await within(life.connection, need.signal);
      need.signal.throwIfAborted();
      const connection = await life.connection;
      this.#touch();
      try {
        const answer = await ask(connection);
        this.#failures = 0;
        return answer;
      } catch (error) {
        need.signal.throwIfAborted();
        const kind = connection.kindOf(error);
        if (kind === 'refused') throw this.#error(`answered with an error. ${this.log.reasonOf(error)}`);
        if (kind === 'timeout') throw this.#error('did not answer in time. Raise its timeout_s, if it needs longer.');
        // The server has forgotten the session, and so has not acted on the request.
        if (kind === 'expired' && !isRetry) await this.#end(life);
        else
          throw this.#fail(life, connection.explained(error), 'was lost, so the effects of this request are unknown');
      }
    }
  }

  /** Starts it unless it runs, and waits for the outcome, which `describe` gives. */
  async check(need: Demand): Promise<void> {
    await within(
      (this.#life ?? this.#start(need)).connection.catch(() => {}),
      need.signal,
    );
  }

  async stop(): Promise<void> {
    if (this.#life) this.log.note('Stopped.');
    [this.#failure, this.#failures] = [undefined, 0];
    await this.#end(this.#life);
  }

  /** Stops it for good. */
  retire(): Promise<void> {
    this.#isRetired = true;
    this.account?.cancelLogin();
    return this.stop();
  }

  async forgetSecrets(need: Starter): Promise<void> {
    try {
      const launch = this.#launch(need);
      if ('url' in launch) (await this.#accountFor(launch, need)).forget();
    } catch (error) {
      if (!(error instanceof MissingInputs)) throw this.#error(`cannot be signed out of. ${this.log.reasonOf(error)}`);
    } finally {
      this.inputs.forget();
    }
  }

  #launch({ config, environment }: Starter): Program | Endpoint {
    const { parts } = this.#parts;
    return launchOf(this.identity, {
      home: parts.home,
      variables: environment.variables,
      keys: parts.keyVariables(config),
      inputs: this.inputs.read(),
      hide: (value) => this.log.hide(value),
    });
  }

  async #accountFor(endpoint: Endpoint, { environment }: Starter): Promise<Account> {
    const { Account } = await import('./oauth.ts');
    this.account ??= new Account(this.#parts.vault);
    return this.account.aimAt(endpoint, environment);
  }

  #start(need: Demand): Life {
    if (!need.mayStart) throw new CairnError('forbidden', `Starting "${this.name}" needs the run scope.`);
    const ended = new AbortController();
    const open = async (): Promise<Connection> => {
      await this.#closing;
      if (this.#isRetired) throw new Error('It is no longer configured.');
      ended.signal.throwIfAborted();
      const launch = this.#launch(need);
      this.#parts.makeRoom();
      const { Connection } = await import('./connection.ts');
      const target = 'url' in launch ? { ...launch, account: await this.#accountFor(launch, need) } : launch;
      const { parts, version } = this.#parts;
      const connection = new Connection(this, { target, version, supervisor: parts.supervisor });
      const close = (): void => void (this.#closing = Promise.all([this.#closing, connection.close()]));
      ended.signal.throwIfAborted();
      ended.signal.addEventListener('abort', close);
      await connection.open((reason) => this.#fail(life, reason, 'has stopped'));
      ended.signal.throwIfAborted();
      [life.isReady, this.#failure] = [true, undefined];
      this.log.note('Ready.');
      this.#touch();
      return connection;
    };
    const connection = open().catch((error: unknown) => Promise.reject(this.#fail(life, error, 'could not start')));
    const life: Life = { connection, ended, startedAt: performance.now(), isReady: false };
    connection.catch(() => {});
    this.#life = life;
    this.log.note('Starting.');
    this.usedAt = life.startedAt;
    return life;
  }

  #fail(life: Life, error: unknown, what: string): CairnError {
    const { name } = this;
    const inputs = error instanceof MissingInputs ? error.inputs : undefined;
    const needsLogin = this.account?.isLoginNeeded(error);
    const failure = needsLogin
      ? this.#error(`needs you to sign in. Run: cairn servers login ${name}`)
      : inputs
        ? this.#error(`cannot start yet. ${messageOf(error)} Run: cairn servers restart ${name}`)
        : this.#error(`${what}. ${this.log.reasonOf(error)} For more, run: cairn servers logs ${name}`);
    if (this.#life !== life) return failure;
    const status = needsLogin ? 'needs_login' : inputs ? 'needs_input' : 'failed';
    this.#failure = { status, problem: failure.message, inputs, at: performance.now() };
    this.#failures++;
    this.log.note(messageOf(error));
    void this.#end(life);
    return failure;
  }

  async #end(life: Life | undefined): Promise<void> {
    if (this.#life === life) {
      this.#life = undefined;
      clearTimeout(this.#idle);
    }
    life?.ended.abort(new Error('It was stopped.'));
    await this.#closing;
  }

  #touch(): void {
    this.usedAt = performance.now();
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => void (this.calls.size > 0 ? this.#touch() : this.stop()), IDLE_MS).unref();
  }

  #error(text: string): CairnError {
    return new CairnError('server_failed', `The MCP server "${this.name}" ${text}`);
  }
}
