// A notification for each entry of the inbox that concerns this window, once the host has said that it is the one to tell.
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import { messageOf } from '../../../protocol/errors.ts';
import { KEPT_KEYS, keepKeys } from '../../../protocol/keep-keys.ts';
import type { InboxEntry } from '../../../protocol/methods/inbox.ts';
import type { AutomationsView } from '../automations/view.ts';
import type { Chats } from '../chat/chats.ts';
import { pick } from '../prompts.ts';
import { asLabel, asMessage, offer, shorten, showError, tell } from '../text.ts';
import type { Activity } from './activity.ts';
import type { Inbox } from './inbox.ts';

/** The head start of a window that has the focus, and of one that has the folder. */
const HEAD_START_MS = 500;
/** More than this at once are one summary. */
const MAX_AT_ONCE = 3;
const MAX_TEXT_CHARACTERS = 200;

interface Parts {
  client: Client;
  inbox: Inbox;
  activity: Activity;
  chats: Chats;
  automations: AutomationsView;
  log: vscode.LogOutputChannel;
  wasShown: (sessionId: string | undefined) => boolean;
  hasFolder: (workspace: string | undefined) => boolean;
}

export function notifyOfInbox(parts: Parts): vscode.Disposable {
  const { client, inbox, activity, chats, automations, log, wasShown, hasFolder } = parts;
  const taken = new Set<number>();

  const isInView = ({ sessionId }: InboxEntry): boolean =>
    sessionId !== undefined && chats.all.some(({ current, panel }) => current.id === sessionId && panel.isInView);

  /** It is asked again at each change, since a terminal that attends a wait may leave. */
  function concerns(entry: InboxEntry): boolean {
    const { kind, sessionId = '', automationId, workspace } = entry;
    if (kind !== 'waiting') return automationId !== undefined || wasShown(sessionId);
    if (chats.showing(sessionId)) return true;
    const session = activity.sessions.find(({ id }) => id === sessionId);
    if (session?.attended) return false;
    if (automationId) return true;
    // Until the session's own change has come, it is not known who attends it.
    return (session?.asks === true || inbox.isBacklog(entry)) && (wasShown(sessionId) || hasFolder(workspace));
  }

  async function claim(entries: InboxEntry[]): Promise<InboxEntry[]> {
    const answers = await Promise.all(entries.map(({ seq }) => client.call('inbox/claim', { seq })));
    return entries.filter((_, at) => answers[at]?.claimed);
  }

  async function deliver(entries: InboxEntry[]): Promise<void> {
    // What is in view is claimed too, so that no other window speaks of it.
    const hidden = entries.filter((entry) => !isInView(entry));
    await claim(entries.filter(isInView));
    const isBacklog = hidden.some((entry) => inbox.isBacklog(entry));
    const isOurs = hidden.some(({ workspace, sessionId }) => hasFolder(workspace) || wasShown(sessionId));
    // A window that has just opened is still bringing its chats back.
    await sleep(HEAD_START_MS * (Number(!vscode.window.state.focused) + 2 * Number(!isOurs) + 2 * Number(isBacklog)));
    const won = (await claim(hidden)).filter((entry) => !isInView(entry));
    const latest = won.filter((entry, at) => won.findIndex((it) => subjectOf(it) === subjectOf(entry)) === at);
    if (latest.length > (isBacklog ? 1 : MAX_AT_ONCE)) return summarize(latest);
    for (const entry of latest) await notify(entry);
  }

  function summarize(entries: InboxEntry[]): void {
    const waits = entries.filter(({ kind }) => kind === 'waiting').length;
    const asking = waits > 0 ? `, and ${waits} ${waits === 1 ? 'needs' : 'need'} you` : '';
    offer(`${entries.length} sessions and automations have news${asking}.`, 'Show', () => choose(entries, automations));
  }

  async function notify(entry: InboxEntry): Promise<void> {
    const { sessionId, waitId, automationId } = entry;
    const waits = automationId && waitId ? (await client.call('wait/list', { sessionId })).items : [];
    if (!waits.some(({ gate }) => gate === 'key')) return offer(wordsOf(entry), 'Show', () => open(entry, automations));
    const message = `"${entry.title}" needs a key. You can keep yours for unattended runs. ${KEPT_KEYS}`;
    vscode.window
      .showWarningMessage(asMessage(message), 'Show', 'Keep Keys')
      .then(async (pressed) => {
        if (pressed === 'Keep Keys') tell(`Kept for unattended runs: ${(await keepKeys(client)).join(', ')}.`);
        return pressed === 'Show' && open(entry, automations);
      })
      .then(undefined, showError);
  }

  function consider(): void {
    const { unseen } = inbox;
    for (const seq of taken) if (!unseen.some((entry) => entry.seq === seq)) taken.delete(seq);
    const fresh = unseen.filter((entry) => !entry.delivered && !taken.has(entry.seq) && concerns(entry));
    if (fresh.length === 0) return;
    for (const { seq } of fresh) taken.add(seq);
    deliver(fresh).catch((error: unknown) => {
      for (const { seq } of fresh) taken.delete(seq);
      log.warn(`A notification was not shown. ${messageOf(error)}`);
    });
  }

  return vscode.Disposable.from(
    inbox.onDidChange(consider),
    // A wait that was answered is seen, with no new entry to say so.
    activity.onDidChange(() => inbox.unseen.some(({ waitId }) => waitId) && inbox.refresh()),
  );
}

const subjectOf = ({ automationId, sessionId }: InboxEntry): string | undefined => automationId ?? sessionId;

function wordsOf({ kind, title, text, automationId }: InboxEntry): string {
  const gist = shorten(text.replaceAll(/\s+/g, ' '), MAX_TEXT_CHARACTERS);
  if (automationId) return `"${title}"${kind === 'waiting' ? ' needs you' : ''}: ${gist}`;
  return `"${title}" ${kind === 'waiting' ? 'needs you' : kind === 'failed' ? 'has failed' : 'has finished'}.`;
}

async function open(
  { automationId, occurrenceId, sessionId }: InboxEntry,
  automations: AutomationsView,
): Promise<void> {
  if (automationId) await automations.show({ automation: automationId, occurrence: occurrenceId });
  else await vscode.commands.executeCommand('cairn.openSession', sessionId);
}

export async function choose(entries: InboxEntry[], automations: AutomationsView): Promise<void> {
  const rows = entries.map((entry) => ({
    entry,
    label: asLabel(entry.title),
    description: entry.kind,
    detail: asLabel(shorten(entry.text, MAX_TEXT_CHARACTERS)),
  }));
  const row = rows.length === 1 ? rows[0] : await pick(rows, { title: 'Unseen News' });
  if (row) await open(row.entry, automations);
}
