// Automations and their occurrences, for a person.
import { fileURLToPath } from 'node:url';
import type { Automation, Occurrence } from '../../../../../protocol/methods/automations.ts';
import type { Output, Style } from '../../output.ts';

export const AUTOMATION_HELP = 'its id or its name';
const MAX_LINE_CHARACTERS = 160;
const STYLES: Partial<Record<Occurrence['status'], Style>> = { failed: 'red', waiting: 'yellow', retrying: 'yellow' };

/** Such as "Mon 2027-02-01 09:00 CET". Seconds show only when there are any. */
export function timeIn(timeZone: string, time: string): string {
  const date = new Date(time);
  const part = (locale: string, options: Intl.DateTimeFormatOptions): string =>
    new Intl.DateTimeFormat(locale, { timeZone, ...options }).format(date);
  const second = date.getUTCSeconds() > 0 ? '2-digit' : undefined;
  const clock = part('en-GB', { hour: '2-digit', minute: '2-digit', second, timeZoneName: 'short' });
  // Swedish writes a date as ISO 8601 does.
  return `${part('en-GB', { weekday: 'short' })} ${part('sv', { dateStyle: 'short' })} ${clock}`;
}

function oneLine(text: string): string {
  const line = text.replaceAll(/\s+/g, ' ').trim();
  return line.length > MAX_LINE_CHARACTERS ? `${line.slice(0, MAX_LINE_CHARACTERS).toWellFormed()}…` : line;
}

export function showBriefly(output: Output, automation: Automation): void {
  const { id, name, state, busy, latest, unseen, sentence, nextAt, timeZone, problem } = automation;
  const marks = [
    state !== 'active' && state,
    busy ? latest?.status : latest?.status === 'failed' && 'last failed',
    unseen > 0 && `${unseen} unseen`,
  ].filter(Boolean);
  output.line(`${id}  ${name}${marks.length > 0 ? `  [${marks.join(', ')}]` : ''}`, 'bold');
  output.line(`  ${sentence}${nextAt ? ` Next: ${timeIn(timeZone, nextAt)}.` : ''}`);
  if (problem) output.line(`  ${problem}`, 'red');
}

export function showFully(output: Output, automation: Automation): void {
  const { task, workspace, webhookPath, context, approval, edits, retries, timeoutSeconds, mailTo, revision } =
    automation;
  showBriefly(output, automation);
  const fields = {
    folder: fileURLToPath(workspace),
    ...task,
    params: task.params && JSON.stringify(task.params),
    webhook: webhookPath,
    context,
    approval,
    edits: edits.replace('_', '-'),
    retries,
    timeout: `${timeoutSeconds} s`,
    'mail to': mailTo.join(', ') || undefined,
    revision,
  };
  for (const [name, value] of Object.entries(fields))
    if (value !== undefined)
      output.line(`  ${name.padEnd(9)} ${`${value}`.trim().replaceAll('\n', `\n${' '.repeat(12)}`)}`);
}

export function showOccurrence(output: Output, timeZone: string, occurrence: Occurrence): void {
  const { id, dueAt, status, cause, missed, tries, retryAt, unseen, events, attention, error, text } = occurrence;
  const marks = [
    cause,
    missed > 0 && `${missed} more in one`,
    tries > 1 && `${tries} tries`,
    retryAt && `again ${timeIn(timeZone, retryAt)}`,
    unseen && 'unseen',
  ].filter(Boolean);
  output.line(`${id}  ${timeIn(timeZone, dueAt)}  ${status}  [${marks.join(', ')}]`, STYLES[status]);
  if (events.length > 0) output.line(`    ${oneLine(events.join('; '))}`, 'dim');
  if (attention) output.line(`    ! ${oneLine(attention)}`, 'yellow');
  const said = error?.message ?? text;
  if (said) output.line(`    ${oneLine(said)}`);
  const { sessionId, reviewSessionId } = occurrence;
  if (sessionId) output.line(`    session ${sessionId}${reviewSessionId ? `, review ${reviewSessionId}` : ''}`, 'dim');
}
