// The mail account of automations. It is read from the user's config alone.
import { isIP } from 'node:net';
import * as z from 'zod';
import { KeyVariable, Text } from './values.ts';

const DOMAIN = String.raw`[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)*`;
/** No name, quotes or comment, and none of the `%` and `!` that have a server pass a mail on. */
const LOCAL_PART = String.raw`[\w.#$&'*+/=?^{|}~-]+`;
const ADDRESS = new RegExp(`^${LOCAL_PART}@${DOMAIN}$`, 'u');
const ADDRESS_OR_DOMAIN = new RegExp(`^(${LOCAL_PART})?@${DOMAIN}$`, 'u');

export const isAddress = (text: string): boolean => ADDRESS.test(text);
export const isAddressOrDomain = (text: string): boolean => ADDRESS_OR_DOMAIN.test(text);

/** An @domain does not stand for its subdomains. */
export function coversAddress(addressOrDomain: string, address: string): boolean {
  const [pattern, it] = [addressOrDomain.toLowerCase(), address.toLowerCase()];
  return pattern.startsWith('@') ? it.endsWith(pattern) : it === pattern;
}

export function isOnThisMachine(host: string): boolean {
  return isIP(host) === 4 ? host.startsWith('127.') : /^(localhost|::1)$/i.test(host);
}

const Server = z.strictObject({
  host: Text.refine(
    (host) => isIP(host) > 0 || /^[\w-]+(\.[\w-]+)*$/.test(host),
    'must be a name with no scheme or port, such as mail.example.com',
  ).describe('Such as `mail.example.com`.'),
  port: z.int().min(1).max(65_535).optional().describe('By default, the usual one for `security`.'),
  security: z
    .enum(['tls', 'starttls', 'none'])
    .optional()
    .describe('By default it follows from the port. `none` is only for a server on this machine.'),
  user: Text.optional().describe('The name to sign in with.'),
  password_env: KeyVariable.optional().describe('The environment variable that holds the password.'),
  password_command: Text.optional().describe('A shell command that prints the password.'),
});
export type MailServer = z.infer<typeof Server>;

function checkServer(server: MailServer, context: z.RefinementCtx): void {
  const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
  const { host, security, user, password_env: variable, password_command: command } = server;
  if (security === 'none' && !isOnThisMachine(host))
    refuse('security', 'must be tls or starttls for a server that is not on this machine');
  if (variable && command) refuse('password_command', 'cannot be set beside password_env');
  if (user && !variable && !command) refuse('user', 'needs password_env or password_command beside it');
  if (!user && (variable || command)) refuse(variable ? 'password_env' : 'password_command', 'needs user beside it');
}

export const MailSettings = z
  .strictObject({
    imap: Server.extend({ user: Text.describe('The name to sign in with.') })
      .superRefine(checkServer)
      .describe('The account whose mail can trigger automations.'),
    smtp: Server.extend({
      from: Text.refine(isAddress, 'must be an address alone, such as cairn@example.com')
        .optional()
        .describe("The sender's address. By default, `user`."),
    })
      .superRefine((server, context) => {
        checkServer(server, context);
        if (!server.from && !isAddress(server.user ?? ''))
          context.addIssue({ code: 'custom', message: 'needs "from", the address that mail is sent from' });
      })
      .describe('The server that results are sent through.'),
    recipients: z
      .array(Text.refine(isAddressOrDomain, 'must be an address, such as me@example.com, or "@example.com"'))
      .describe('Who may get results: whole addresses, or `@domain`.'),
  })
  .partial()
  .describe("Mail for automations. Only the user's config counts.");
export type MailSettings = z.infer<typeof MailSettings>;
