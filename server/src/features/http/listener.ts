// Whether HTTP is on, and for whom. The gateway itself is loaded only when it is.
import { setMaxListeners } from 'node:events';
import type { Duplex } from 'node:stream';
import type { Client } from '../../../../protocol/client.ts';
import { CairnError, hasCode } from '../../../../protocol/errors.ts';
import type { Params, Result } from '../../../../protocol/methods.ts';
import { Scope } from '../../../../protocol/methods/define.ts';
import type { Environment } from '../../../../protocol/methods/host.ts';
import type { HttpStatus } from '../../../../protocol/methods/http.ts';
import type { Visitor } from '../../api/handler.ts';
import type { HttpSettings } from '../../config/http.ts';
import type { ConfigFiles } from '../../config/load.ts';
import type { Grant, HttpHost, HttpServer } from '../../gateways/http/host.ts';
import type { HostOptions } from '../../host-options.ts';
import type { Database } from '../../ledger/database.ts';
import { addressOf, cannotListen, isLoopback, outerAddress, urlOf } from './address.ts';
import { ownerToken } from './owner.ts';
import { hashOf, isSameHash } from './secrets.ts';
import { ANYONE, OWNER, type Tokens } from './tokens.ts';

const DEFAULT_PORT = 4170;
const DEFAULT_ADDRESS = '127.0.0.1';

/** All that the next host needs to serve the same clients. */
interface State {
  address: string;
  port: number;
  workspace?: string;
  auth: NonNullable<HttpStatus['auth']>;
  /** Of the owner's token, in base64. */
  hash: string;
}

interface Serving {
  state: State;
  server: HttpServer;
  environment: Environment;
  /** Of the owner's grant, and of the one that needs no token. */
  end: AbortController;
  release: () => void;
}

export interface HttpParts {
  db: Database;
  tokens: Tokens;
  configFiles: ConfigFiles;
  /** Keeps the host from being idle, until the result is called. */
  hold(): () => void;
  connect(visitor: Visitor): Client;
  accept(stream: Duplex, visitor: Visitor): void;
}

export class HttpListener {
  readonly #options: HostOptions;
  readonly #parts: HttpParts;
  #serving: Serving | undefined;
  #settings: HttpSettings = {};
  /** Starts and stops take turns. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(options: HostOptions, parts: HttpParts) {
    this.#options = options;
    this.#parts = parts;
  }

  get url(): string | undefined {
    return this.#serving && urlOf(this.#serving.state.address, this.#serving.state.port);
  }

  /** For a person, who may be at another machine. */
  linkTo(path: string): string | undefined {
    if (!this.#serving) return undefined;
    const { address, port } = this.#serving.state;
    return (this.#currentSettings().public_url ?? urlOf(outerAddress(address), port)).replace(/\/+$/, '') + path;
  }

  /** Once any start or stop that is under way is over. */
  status(): Promise<HttpStatus> {
    return this.#inTurn(async () => {
      const { workspace, auth } = this.#serving?.state ?? {};
      return { url: this.url, workspace, auth };
    });
  }

  start(params: Params<'http/start'>, environment: Environment): Promise<Result<'http/start'>> {
    return this.#inTurn(async () => {
      const settings = this.#parts.configFiles.load().config.http ?? {};
      const address = await addressOf(params.bind ?? settings.bind ?? DEFAULT_ADDRESS);
      if (params.noAuth && !isLoopback(address))
        throw new CairnError('invalid_params', `${address} can be reached from other machines, so it needs a token.`);
      const { secret, source } = ownerToken(this.#options.home, environment.variables, !isLoopback(address));
      const port = params.port ?? this.#serving?.state.port ?? settings.port ?? DEFAULT_PORT;
      const { workspace } = params;
      const auth = params.noAuth ? 'none' : source;
      const hash = hashOf(secret).toString('base64');
      const state = await this.#serve({ address, port, workspace, auth, hash }, environment);
      return { url: urlOf(address, state.port), workspace, auth };
    });
  }

  /** After a crash or an upgrade, HTTP comes back where it was. The old environment held keys, so it was not stored. */
  resume(after: Promise<unknown>): void {
    const { environment, log } = this.#options;
    this.#inTurn(async () => {
      await after;
      const saved = this.#parts.db.get<{ state: string }>('SELECT state FROM http');
      if (!saved) return;
      await this.#serve(JSON.parse(saved.state), environment);
      log.info('HTTP is on again, with the environment of this host. To give its runs another, run "cairn serve".');
    }).catch((error: unknown) => log.error('HTTP could not be turned on again.', error));
  }

  stop(): Promise<void> {
    return this.#inTurn(async () => {
      this.forget();
      await this.#shut();
      await this.#options.urlChanged?.(undefined);
    });
  }

  /** The next host starts with HTTP off. */
  forget(): void {
    this.#parts.db.durably(() => this.#parts.db.run('DELETE FROM http'));
  }

  /** For a host that is stopping. */
  close(): Promise<void> {
    return this.#inTurn(() => this.#shut());
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => {});
    return result;
  }

  /** Asked for the same place, it keeps its connections, but for those whose token is no longer the owner's. */
  async #serve(wanted: State, environment: Environment): Promise<State> {
    const old = this.#serving;
    const stays = old?.state.address === wanted.address && [0, old.state.port].includes(wanted.port);
    const server = stays ? old.server : await this.#move(wanted);
    const state = { ...wanted, port: server.port };
    const keepsGrants = stays && old.state.hash === state.hash && old.state.auth === state.auth;
    const end = keepsGrants ? old.end : new AbortController();
    setMaxListeners(0, end.signal);
    if (!keepsGrants) old?.end.abort();
    this.#serving = { state, server, environment, end, release: stays ? old.release : this.#parts.hold() };
    this.#parts.db.durably(() => this.#parts.db.run('REPLACE INTO http VALUES (1, ?)', JSON.stringify(state)));
    await this.#options.urlChanged?.(this.url);
    return state;
  }

  /** A port that cannot be had leaves the old server on, unless that had to make room. */
  async #move({ address, port }: State): Promise<HttpServer> {
    const { listenOnHttp } = await import('../../gateways/http/server.ts');
    if (this.#serving?.state.port === port) {
      this.forget();
      await this.#shut();
      await this.#options.urlChanged?.(undefined);
    }
    const server = await listenOnHttp(this.#gatewayHost(), address, port).catch((cause: unknown) => {
      throw cannotListen(address, port, cause);
    });
    await this.#shut();
    return server;
  }

  async #shut(): Promise<void> {
    const serving = this.#serving;
    this.#serving = undefined;
    serving?.end.abort();
    await serving?.server.close();
    serving?.release();
  }

  #gatewayHost(): HttpHost {
    const { version, home, log } = this.#options;
    const visitorOf = ({ name, scopes }: Pick<Grant, 'name' | 'scopes'>): Visitor => ({
      name,
      scopes,
      environment: (this.#serving ?? this.#options).environment,
    });
    return {
      version,
      home,
      report: (error) => log.error('An HTTP request failed', error),
      settings: () => this.#currentSettings(),
      workspace: () => this.#serving?.state.workspace,
      authenticate: (secret) => this.#authenticate(secret),
      connect: (grant) => this.#parts.connect(visitorOf(grant)),
      accept: (stream, grant, countRequest) => this.#parts.accept(stream, { ...visitorOf(grant), countRequest }),
    };
  }

  /** A half-typed config file must lock nobody out. */
  #currentSettings(): HttpSettings {
    try {
      this.#settings = this.#parts.configFiles.load().config.http ?? {};
    } catch (error) {
      if (!hasCode(error, 'config_invalid')) throw error;
    }
    return this.#settings;
  }

  #authenticate(secret: string | undefined): Grant | undefined {
    if (!this.#serving) return undefined;
    const { state, end } = this.#serving;
    const { tokens } = this.#parts;
    if (secret) {
      const hash = hashOf(secret);
      if (isSameHash(hash, Buffer.from(state.hash, 'base64')))
        return { id: OWNER, name: OWNER, scopes: Scope.options, ended: end.signal };
      const token = tokens.withHash(hash);
      if (token) return { id: token.id, name: token.name, scopes: token.scopes, ended: tokens.endOf(token) };
    }
    // Many OpenAI clients cannot be made to send no key.
    if (state.auth === 'none') return { id: ANYONE, name: ANYONE, scopes: ['read', 'run'], ended: end.signal };
    return undefined;
  }
}
