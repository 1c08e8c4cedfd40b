// Who sent a request, and whether they may. Nothing is read or dispatched before this.
import { cookieToken } from './cookie.ts';
import { HttpError } from './errors.ts';
import type { Grant, HttpHost } from './host.ts';
import { RateLimits } from './rate.ts';
import type { HttpContext, Route } from './route.ts';

const DEFAULT_PER_MINUTE = 1200;

export class Access {
  readonly #host: HttpHost;
  readonly #limits = new RateLimits();

  constructor(host: HttpHost) {
    this.#host = host;
  }

  admit(context: HttpContext, access: Route['access']): Grant | undefined {
    const secret = secretOf(context) ?? cookieToken(context);
    const grant = this.#host.authenticate(secret);
    this.count(context, grant);
    if (access === 'public' || grant?.scopes.includes(access)) return grant;
    if (grant) throw new HttpError('forbidden', `This needs the ${access} scope, which "${grant.name}" lacks.`);
    const problem = secret ? 'The token is not valid.' : 'Send a token as "Authorization: Bearer TOKEN".';
    throw new HttpError('unauthorized', `${problem} On the host's machine, \`cairn tokens create\` makes one.`, {
      'WWW-Authenticate': 'Bearer realm="Cairn"',
    });
  }

  /** Strangers are counted by address, so that they use up no token's share. */
  count(context: HttpContext, grant: Grant | undefined): void {
    const key = grant ? `token ${grant.id}` : `address ${context.env.incoming.socket.remoteAddress}`;
    this.#limits.take(key, this.#host.settings().requests_per_minute ?? DEFAULT_PER_MINUTE);
  }
}

export function secretOf({ req }: HttpContext): string | undefined {
  return /^bearer +(\S+) *$/i.exec(req.header('authorization') ?? '')?.[1];
}
