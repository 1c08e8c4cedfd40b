// The status bar item and the badges: what this window's sessions do, and what news the automations have.
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import type { InboxEntry } from '../../../protocol/methods/inbox.ts';
import type { Session } from '../../../protocol/resources.ts';
import type { AutomationsView } from '../automations/view.ts';
import type { Chats } from '../chat/chats.ts';
import { pickAmong } from '../history/listing.ts';
import { asKnownHere, isOpenHere } from '../sessions/files.ts';
import type { Roots } from '../sessions/roots.ts';
import type { Stored } from '../stored.ts';
import { Activity, type Step } from './activity.ts';
import { Inbox } from './inbox.ts';
import { choose, notifyOfInbox } from './notifications.ts';

const MAX_REMEMBERED = 100;

/** The most pressing first. */
const MARKS = [
  { mark: 'waiting', icon: 'bell-dot' },
  { mark: 'running', icon: 'loading~spin' },
  { mark: 'unread', icon: 'circle-filled' },
] as const;
type Mark = (typeof MARKS)[number]['mark'];

interface StatusParts {
  client: Client;
  chats: Chats;
  automations: AutomationsView;
  roots: Roots;
  stored: Stored;
  log: vscode.LogOutputChannel;
}

interface Status extends vscode.Disposable {
  commands: Record<string, () => unknown>;
}

export function showStatus({ client, chats, automations, roots, stored, log }: StatusParts): Status {
  const activity = new Activity(client, roots, log);
  const inbox = new Inbox(client, log);
  const item = vscode.window.createStatusBarItem('cairn.status', vscode.StatusBarAlignment.Right);
  Object.assign(item, { name: 'Cairn', command: 'cairn.showActivity' });

  const wasShown = (id = ''): boolean => stored.get('shown')?.includes(id) ?? false;
  const open = (id: string): unknown => vscode.commands.executeCommand('cairn.openSession', id);
  const hasFolder = (folder: string | undefined): boolean =>
    folder !== undefined &&
    (isOpenHere(folder) || roots.all.includes(asKnownHere(vscode.Uri.parse(folder)).toString()));
  const isHere = ({ id, worktreeOf, workspace }: Session): boolean =>
    wasShown(id) || hasFolder(worktreeOf ?? workspace);

  /** The latest unseen entry of each occurrence. One that waits here is counted as its session. */
  function news(): InboxEntry[] {
    const counted = new Set(marked().flatMap(({ sessions }) => sessions.map(({ id }) => id)));
    const entries = inbox.unseen.filter(({ automationId, sessionId = '' }) => automationId && !counted.has(sessionId));
    return [
      ...new Map(entries.toReversed().map((it) => [it.occurrenceId ?? it.automationId, it])).values(),
    ].toReversed();
  }

  function marked(): { mark: Mark; icon: string; sessions: Session[] }[] {
    const all = activity.sessions.filter((session) => markOf(session) && isHere(session));
    return MARKS.map((it) => ({ ...it, sessions: all.filter((session) => markOf(session) === it.mark) })).filter(
      ({ sessions }) => sessions.length > 0,
    );
  }

  function draw(): void {
    const unseen = news().length;
    const own = marked().map(({ mark, icon, sessions }) => ({ mark, icon, count: sessions.length }));
    const ofAutomations = unseen > 0 ? [{ mark: 'unseen from automations', icon: 'watch', count: unseen }] : [];
    const groups = [...own, ...ofAutomations];
    const words = badgeOf(groups).tooltip;
    const label = words ? `Cairn: ${words}` : 'Cairn: Open Chat';
    item.text = ['Cairn', ...groups.map(({ icon, count }) => `$(${icon}) ${count}`)].join(' ');
    item.tooltip = label;
    item.accessibilityInformation = { label, role: 'button' };
    item.backgroundColor =
      groups[0]?.mark === 'waiting' ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    // Cairn's icon adds its views' badges up, and a view that is not open can have none.
    automations.panel.showBadge(badgeOf(ofAutomations));
    chats.side.panel.showBadge(badgeOf(automations.panel.isAttached ? own : groups));
  }

  function logStep({ before, now }: Step): void {
    if (!before || !wasShown(now.id)) return;
    const waits = now.asks && (!before.asks || now.revision > before.revision);
    const ended = !now.status && now.revision > before.revision;
    if (now.status === 'running' && before.status !== 'running')
      log.info(`${now.id} runs${now.model ? ` on ${now.model}` : ''}`);
    if (!waits && !ended) return;
    const failure = ended ? failureOf(now) : undefined;
    if (failure) log.error(`${now.id} has failed. ${failure}`);
    else log.info(`${now.id} ${waits ? 'waits for you' : 'has finished'}`);
  }

  function noteShown(): void {
    const known = stored.get('shown') ?? [];
    const fresh = chats.all.flatMap(({ current: { id } }) => (id && !known.includes(id) ? id : []));
    if (fresh.length > 0) stored.set('shown', [...known, ...fresh].slice(-MAX_REMEMBERED));
  }

  async function showActivity(): Promise<unknown> {
    const sessions = marked().flatMap((group) => group.sessions);
    if (sessions.length === 0) return news().length > 0 ? choose(news(), automations) : chats.active.panel.reveal();
    const id =
      sessions.length === 1 ? sessions[0]?.id : await pickAmong(sessions, 'Active Sessions', 'None is active.');
    return id && open(id);
  }

  noteShown();
  draw();
  item.show();
  const all = vscode.Disposable.from(
    activity,
    inbox,
    item,
    notifyOfInbox({ client, inbox, activity, chats, automations, log, wasShown, hasFolder }),
    inbox.onDidChange(draw),
    automations.panel.onDidChangeVisibility(draw),
    chats.onDidChange(noteShown),
    activity.onDidChange((steps) => {
      draw();
      for (const step of steps) logStep(step);
    }),
  );
  return Object.assign(all, { commands: { showActivity } });
}

function badgeOf(groups: { mark: string; count: number }[]): vscode.ViewBadge {
  return {
    value: groups.reduce((sum, { count }) => sum + count, 0),
    tooltip: groups.map(({ mark, count }) => `${count} ${mark}`).join(', '),
  };
}

function failureOf({ lastOutcome, lastError }: Session): string | undefined {
  return lastOutcome === 'timed_out' ? 'It ran out of time.' : lastError?.message;
}

function markOf({ status, asks, unread, archived }: Session): Mark | undefined {
  if (asks) return 'waiting';
  if (status === 'running' || status === 'queued') return 'running';
  return unread && !archived ? 'unread' : undefined;
}
