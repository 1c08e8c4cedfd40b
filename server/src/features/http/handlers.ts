import { randomBytes } from 'node:crypto';
import { pathToFileURL } from 'node:url';
import { CairnError } from '../../../../protocol/errors.ts';
import type { httpMethods } from '../../../../protocol/methods/http.ts';
import { requireScope } from '../../api/dispatch.ts';
import { folderOf } from '../../api/folders.ts';
import type { Caller, Handlers } from '../../api/handler.ts';
import { SignInCodes } from './codes.ts';
import { hashOf } from './secrets.ts';
import type { HttpListener } from './listener.ts';
import type { Tokens } from './tokens.ts';
import { chooseWorkspace } from './workspace.ts';

const SIGNED_IN_MS = 30 * 24 * 60 * 60 * 1000;

function requireLocal({ visitor }: Caller): void {
  if (visitor) throw new CairnError('forbidden', "HTTP is turned on and off only on the host's own machine.");
}

export function httpHandlers(http: HttpListener, tokens: Tokens): Handlers<keyof typeof httpMethods> {
  const codes = new SignInCodes();
  return {
    'http/start'(params, { caller }) {
      requireLocal(caller);
      const workspace = params.workspace && pathToFileURL(folderOf(params.workspace)).href;
      return http.start({ ...params, workspace }, caller.environment);
    },

    async 'http/stop'(_, { caller }) {
      requireLocal(caller);
      await http.stop();
      return {};
    },

    'http/status': () => http.status(),

    'workspace/choose': async (params) => chooseWorkspace(params, (await http.status()).workspace),

    'token/create'({ name, scopes, expiresAt }, { caller }) {
      for (const scope of scopes) requireScope(caller, scope, 'Making that token');
      return tokens.create(name, scopes, expiresAt);
    },

    'token/list': () => ({ items: tokens.list() }),

    'token/revoke': ({ token }) => tokens.revoke(token),

    'signIn/create'({ workspace }, { caller }) {
      const page = http.linkTo('/');
      if (!page) throw new CairnError('invalid_request', 'HTTP is off. `cairn serve` turns it on.');
      const made = codes.create({
        scopes: caller.scopes,
        workspace: workspace && pathToFileURL(folderOf(workspace)).href,
      });
      return { ...made, url: `${page}#${made.code}` };
    },

    'signIn/redeem'({ code, device, replaces }) {
      const { scopes, workspace } = codes.take(code);
      const earlier = replaces && tokens.withHash(hashOf(replaces));
      if (earlier) tokens.revoke(earlier.id);
      const name = ['dashboard', device?.toLowerCase(), randomBytes(3).toString('hex')].filter(Boolean).join('-');
      const expiresAt = new Date(Date.now() + SIGNED_IN_MS).toISOString();
      return { secret: tokens.create(name, scopes, expiresAt).secret, expiresAt, workspace };
    },

    'signIn/end'(_, { caller }) {
      if (!caller.visitor) throw new CairnError('invalid_request', 'This connection came with no token.');
      tokens.revoke(caller.visitor.name);
      return {};
    },
  };
}
