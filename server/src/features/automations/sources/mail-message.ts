// What one mail is to an automation.
import type { FetchMessageObject, MessageAddressObject, MessageStructureObject } from 'imapflow';
import PostalMime from 'postal-mime';
import { coversAddress } from '../../../config/mail.ts';
import { OWN_HEADER, OWN_ID_START } from '../mail-account.ts';
import type { SourceEvent } from '../source.ts';
import { bodyOf, fromHtml, isoOf, keyOf, lineOf } from './texts.ts';

export const MAX_BYTES = 2_000_000;
const MAX_LISTED = 30;
const MAX_NAME = 200;

/** What is fetched of every new mail. */
export const HEAD = {
  uid: true,
  envelope: true,
  internalDate: true,
  size: true,
  headers: [OWN_HEADER, 'auto-submitted', 'return-path', 'content-type', 'x-autoreply', 'x-autorespond'],
};

/** Cairn's own mail, and what machines answer to it: absence notes and bounces. Each could start a loop. */
const ECHO = new RegExp(
  String.raw`^(${OWN_HEADER}:|x-auto(reply|respond):|auto-submitted:\s*auto-replied|content-type:\s*multipart/report|return-path:\s*<(mailer-daemon[^>]*)?>)`,
  'im',
);

/** It has no UID in it, so it holds when a mailbox is numbered anew. */
export function mailKey({ envelope = {}, internalDate, size }: FetchMessageObject): string {
  const { messageId, from, subject, date } = envelope;
  return keyOf([messageId || [isoOf(internalDate), size], from?.[0]?.address, subject, isoOf(date)]);
}

export function isWanted(
  { envelope = {}, headers }: FetchMessageObject,
  filter: { from?: string; subject?: string },
): boolean {
  if (envelope.messageId?.startsWith(OWN_ID_START) || ECHO.test(headers?.toString() ?? '')) return false;
  const folded = (text = ''): string => lineOf(text, Infinity).normalize().toLowerCase();
  return (
    (!filter.from || coversAddress(filter.from.trim(), envelope.from?.[0]?.address ?? '')) &&
    folded(envelope.subject).includes(folded(filter.subject))
  );
}

function attachmentsIn(part: MessageStructureObject): { name: string; type: string }[] {
  const name = part.dispositionParameters?.['filename'] ?? part.parameters?.['name'];
  if (name === undefined && part.disposition !== 'attachment') return part.childNodes?.flatMap(attachmentsIn) ?? [];
  return [{ name: lineOf(name, MAX_NAME), type: lineOf(part.type, MAX_NAME) }];
}

async function textOf(source: Buffer): Promise<string> {
  try {
    const { text, html = '' } = await PostalMime.parse(source);
    return text?.trim() ? text : fromHtml(html);
  } catch {
    // One bad mail must not hold up those after it.
    return '[This mail is too malformed to read.]';
  }
}

/** Every field is always there, so that a workflow can name it. */
export async function eventOf(head: FetchMessageObject, body: FetchMessageObject): Promise<SourceEvent> {
  const { envelope = {}, size = 0 } = head;
  const addresses = (list: MessageAddressObject[] = []): string[] =>
    list.slice(0, MAX_LISTED).map(({ address }) => lineOf(address, MAX_NAME));
  const [from = ''] = addresses(envelope.from);
  const subject = lineOf(envelope.subject);
  const { text, truncated } = bodyOf(await textOf(body.source ?? Buffer.alloc(0)));
  return {
    key: mailKey(head),
    summary: `${from}: ${subject || '(no subject)'}`,
    payload: {
      from,
      fromName: lineOf(envelope.from?.[0]?.name),
      to: addresses(envelope.to),
      cc: addresses(envelope.cc),
      subject,
      date: isoOf(envelope.date) || isoOf(head.internalDate),
      messageId: lineOf(envelope.messageId),
      text,
      truncated: truncated || size > MAX_BYTES,
      attachments: body.bodyStructure ? attachmentsIn(body.bodyStructure).slice(0, MAX_LISTED) : [],
    },
  };
}
