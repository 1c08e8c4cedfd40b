// Sends the results that are due by mail. One whose sending a crash cut off goes again, with the same Message-ID.
import { hasCode, messageOf } from '../../../../protocol/errors.ts';
import { knownKeys, Mask } from '../../text/credentials.ts';
import { unattended } from './kept-keys.ts';
import type { OccurrenceRecord, Store } from './store.ts';
import type { Surroundings } from './surroundings.ts';

const MAX_TRIES = 8;
const FIRST_RETRY_MS = 60_000;

export async function mailResult(
  { parts, clock, environment: ofHost }: Surroundings,
  store: Store,
  { id, automationId, outcome, attention, runId, mail }: OccurrenceRecord,
  signal: AbortSignal,
): Promise<void> {
  if (!mail) return;
  const { db, inbox, runs } = parts.ledger;
  const { definition, root } = store.get(automationId);
  const news = outcome === 'failed' ? 'failed' : attention ? 'needs attention' : 'finished';
  let problem: unknown;
  try {
    const { config } = parts.configFiles.load();
    const environment = unattended(parts.home, ofHost);
    const mask = new Mask(knownKeys(environment, parts.keyVariables(config))).with(
      runs.find(runId ?? '')?.settings.secrets,
    );
    const letter = { id, to: mail.to, subject: `${definition.name}: ${news}`, text: mask.text(mail.text) };
    await (await import('./smtp.ts')).send(letter, config, environment, parts.home, signal);
  } catch (error) {
    if (signal.aborted) throw error;
    problem = error;
  }
  const tries = mail.tries + 1;
  const isOver = !hasCode(problem, 'mail_failed') || tries >= MAX_TRIES;
  const text = problem === undefined ? undefined : `Its result was not mailed. ${messageOf(problem)}`;
  db.durably(() => {
    const dueAt = clock.now() + FIRST_RETRY_MS * 2 ** mail.tries;
    store.updateOccurrence(id, { mail: isOver ? undefined : { ...mail, tries, dueAt } });
    store.update(automationId, { mailProblem: text });
    if (text && isOver)
      inbox.add({ kind: 'news', title: definition.name, text, project: root, automationId, occurrenceId: id });
  });
}
