// The named bearer tokens. Only their hashes are stored.
import { setMaxListeners } from 'node:events';
import { CairnError } from '../../../../protocol/errors.ts';
import { Scope } from '../../../../protocol/methods/define.ts';
import type { Token } from '../../../../protocol/methods/http.ts';
import type { Database } from '../../ledger/database.ts';
import { newId } from '../../ledger/ids.ts';
import { suggest } from '../../text/nearest.ts';
import { hashOf, isSameHash, newSecret } from './secrets.ts';

const MAX_TOKENS = 1000;
/** The longest that a timer can wait. */
const MAX_DELAY_MS = 2 ** 31 - 1;
export const OWNER = 'owner';
/** Who a request with no token is, when none is needed. */
export const ANYONE = 'anyone';

interface Row {
  id: string;
  name: string;
  hash: Uint8Array;
  scopes: string;
  created_at: string;
  expires_at: string | null;
}

function tokenOf({ id, name, scopes, created_at: createdAt, expires_at: expiresAt }: Row): Token {
  return { id, name, scopes: JSON.parse(scopes), createdAt, expiresAt: expiresAt ?? undefined };
}

export class Tokens {
  readonly #db: Database;
  readonly #ends = new Map<string, AbortController>();

  constructor(db: Database) {
    this.#db = db;
  }

  create(name: string, scopes: readonly Scope[], expiresAt?: string): Token & { secret: string } {
    const now = new Date().toISOString();
    if (expiresAt !== undefined && Number.isNaN(Date.parse(expiresAt)))
      throw new CairnError('invalid_params', 'expiresAt is no time. Write it as 2027-01-31T09:00:00Z.');
    const expiry = expiresAt && new Date(expiresAt).toISOString();
    if (expiry && expiry <= now) throw new CairnError('invalid_params', `${expiresAt} has passed. Give a later time.`);
    return this.#db.durably(() => {
      this.#db.run('DELETE FROM tokens WHERE expires_at <= ?', now);
      const all = this.list();
      if (name === OWNER || name === ANYONE || all.some((token) => token.name === name))
        throw new CairnError('invalid_params', `There is a token "${name}" already. Choose another name.`);
      if (all.length >= MAX_TOKENS) throw new CairnError('too_large', `There may be ${MAX_TOKENS} tokens. Revoke one.`);
      const granted = Scope.options.filter((scope) => scope === 'read' || scopes.includes(scope));
      const [id, secret] = [newId('t'), newSecret()];
      const row = [id, name, hashOf(secret), JSON.stringify(granted), now, expiry ?? null];
      this.#db.run('INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?)', ...row);
      return { id, name, scopes: granted, createdAt: now, expiresAt: expiry, secret };
    });
  }

  list(): Token[] {
    return this.#valid().map(tokenOf);
  }

  /** Every row is compared, so the time says nothing of which one matched. */
  withHash(hash: Uint8Array): Token | undefined {
    const [row] = this.#valid().filter((it) => isSameHash(it.hash, hash));
    return row && tokenOf(row);
  }

  revoke(idOrName: string): Token {
    const all = this.list();
    const token = all.find(({ id }) => id === idOrName) ?? all.find(({ name }) => name === idOrName);
    if (!token) {
      const names = all.map(({ name }) => name);
      const remedy =
        idOrName === OWNER
          ? 'To replace it, remove `token` from the home or change $CAIRN_TOKEN, and run `cairn serve` again.'
          : suggest(idOrName, names);
      throw new CairnError('not_found', `There is no token "${idOrName}" to revoke. ${remedy}`.trim());
    }
    this.#db.durably(() => this.#db.run('DELETE FROM tokens WHERE id = ?', token.id));
    this.#end(token.id);
    return token;
  }

  /** Aborts when the token is revoked, or expires. */
  endOf({ id, expiresAt }: Token): AbortSignal {
    let end = this.#ends.get(id);
    if (!end) {
      this.#ends.set(id, (end = new AbortController()));
      setMaxListeners(0, end.signal);
      if (expiresAt) this.#endAt(id, Date.parse(expiresAt));
    }
    return end.signal;
  }

  #endAt(id: string, time: number): void {
    if (time <= Date.now()) return this.#end(id);
    setTimeout(() => this.#endAt(id, time), Math.min(time - Date.now(), MAX_DELAY_MS)).unref();
  }

  #end(id: string): void {
    this.#ends.get(id)?.abort();
    this.#ends.delete(id);
  }

  #valid(): Row[] {
    const sql = 'SELECT * FROM tokens WHERE expires_at IS NULL OR expires_at > ? ORDER BY created_at, id';
    return this.#db.all<Row>(sql, new Date().toISOString());
  }
}
