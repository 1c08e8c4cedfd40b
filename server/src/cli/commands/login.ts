import { CairnError } from '../../../../protocol/errors.ts';
import { hostUrlOf, signOut } from '../../daemon/choice.ts';
import { signIn } from '../../daemon/connect.ts';
import { examples, type AddCommand, type Context } from '../context.ts';
import { onTerminal } from '../questions.ts';
import { readText } from '../read-import.ts';

async function readToken(context: Context, url: string): Promise<{ token: string; tokenFrom: string }> {
  const { variables } = context.host.environment;
  if (variables.CAIRN_TOKEN?.trim()) return { token: variables.CAIRN_TOKEN, tokenFrom: '$CAIRN_TOKEN' };
  if (!process.stdin.isTTY) return { token: await readText('-'), tokenFrom: 'stdin' };
  const typed = await onTerminal(context, async (read) => ({ token: await read(`Token for ${url}: `, true) }));
  return { token: (typeof typed === 'string' ? undefined : typed.token) ?? '', tokenFrom: 'the prompt' };
}

export const addLogin: AddCommand = (program, context) => {
  const { host, stdout } = context;
  function warnIfOverruled(url?: string): void {
    const named = host.environment.variables.CAIRN_HOST?.trim().replace(/\/+$/, '');
    if (named && named !== (url ?? 'local')) host.warn('$CAIRN_HOST is set, and goes on choosing the host.');
  }

  program
    .command('login')
    .description('use a host on another machine from now on, with a token from $CAIRN_TOKEN, stdin or a prompt')
    .argument('<url>', 'where "cairn serve" can be reached')
    .addHelpText(
      'after',
      examples('cairn login https://cairn.example.com', 'cairn login http://localhost:4170 < token'),
    )
    .action(async (given: string) => {
      const url = hostUrlOf(given, 'The host');
      const secret = await readToken(context, url);
      if (!secret.token.trim())
        throw new CairnError('invalid_params', 'No token was given. On the host, "cairn tokens create" makes one.');
      stdout.line(await signIn(host, { url, ...secret }));
      warnIfOverruled(url);
    });

  program
    .command('logout')
    .description("forget the saved sign-in, and go back to this machine's host")
    .addHelpText('after', examples('cairn logout'))
    .action(() => {
      const url = signOut(host.home);
      stdout.line(url ? `Signed out of ${url}. The token is valid until it is revoked there.` : 'No sign-in is saved.');
      warnIfOverruled();
    });
};
