import { InvalidArgumentError } from 'commander';
import type { Scope } from '../../../../protocol/methods/define.ts';
import type { Token } from '../../../../protocol/methods/http.ts';
import { examples, type AddCommand } from '../context.ts';
import { expiryOf } from '../parsers.ts';

const SCOPES: readonly Scope[] = ['read', 'run', 'approve', 'admin'];

function scopesOf(text: string): Scope[] {
  const words = text.split(/[\s,]+/).filter(Boolean);
  const scopes = SCOPES.filter((scope) => words.includes(scope));
  if (scopes.length > 0 && scopes.length === new Set(words).size) return scopes;
  throw new InvalidArgumentError(`The scopes are ${SCOPES.join(', ')}.`);
}

function describe({ id, name, scopes, expiresAt }: Token): string {
  return `${id}  ${scopes.join(',').padEnd(22)}  ${name}${expiresAt ? `  (until ${expiresAt})` : ''}`;
}

export const addTokens: AddCommand = (program, { client, stdout, stderr }) => {
  const tokens = program
    .command('tokens')
    .description('make, list and revoke bearer tokens for "cairn serve"')
    .addHelpText('after', examples('cairn tokens', 'cairn tokens create ci --scopes run'));

  tokens
    .command('list', { isDefault: true })
    .description("list them; the owner's is not among them")
    .option('--json', 'print an array, oldest first')
    .addHelpText('after', examples('cairn tokens list --json'))
    .action(async ({ json }: { json?: boolean }) => {
      const { items } = await client.call('token/list', {});
      if (json) return stdout.json(items);
      if (items.length === 0) stderr.line('There are no named tokens. "cairn tokens create NAME" makes one.');
      for (const token of items) stdout.line(describe(token));
    });

  tokens
    .command('create')
    .description('make one, and print its secret this once')
    .argument('<name>', 'who or what it is for')
    .option('--scopes <list>', `of ${SCOPES.join(', ')}`, scopesOf, ['read', 'run'])
    .option('--days <number>', 'it expires after this many', expiryOf)
    .option('--json', 'print it with its id and scopes')
    .addHelpText('after', examples('cairn tokens create laptop --scopes run,approve --days 90'))
    .action(async (name: string, { scopes, days, json }: { scopes: Scope[]; days?: string; json?: boolean }) => {
      const token = await client.call('token/create', { name, scopes, expiresAt: days });
      if (json) return stdout.json(token);
      stdout.line(token.secret);
      stderr.line(`It may ${token.scopes.join(', ')}. Keep it now: it cannot be shown again.`);
    });

  tokens
    .command('revoke')
    .description('revoke one, and close its connections')
    .argument('<id-or-name>', 'from "cairn tokens list"')
    .addHelpText('after', examples('cairn tokens revoke laptop'))
    .action(async (token: string) => stdout.line(`Revoked ${(await client.call('token/revoke', { token })).name}.`));
};
