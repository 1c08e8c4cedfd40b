// The status bar item, the badge, and a notification when a session out of sight needs the user or finishes.
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import type { Session } from '../../../protocol/resources.ts';
import type { Chats } from '../chat/chats.ts';
import { pickAmong } from '../history/listing.ts';
import { asKnownHere, isOpenHere } from '../sessions/files.ts';
import type { Memory } from '../sessions/memory.ts';
import type { Roots } from '../sessions/roots.ts';
import { offer } from '../text.ts';
import { Activity, type Step } from './activity.ts';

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
  roots: Roots;
  memory: Memory;
  log: vscode.LogOutputChannel;
}

interface Status extends vscode.Disposable {
  commands: Record<string, () => unknown>;
}

export function showStatus({ client, chats, roots, memory, log }: StatusParts): Status {
  const activity = new Activity(client, roots, log);
  const item = vscode.window.createStatusBarItem('cairn.status', vscode.StatusBarAlignment.Right);
  Object.assign(item, { name: 'Cairn', command: 'cairn.showActivity' });

  const wasShown = ({ id }: Session): boolean => memory.get('shown')?.includes(id) ?? false;
  const isInView = ({ id }: Session): boolean =>
    chats.all.some(({ current, panel }) => current.id === id && panel.isInView);
  const open = (id: string): unknown => vscode.commands.executeCommand('cairn.openSession', id);
  const notify = ({ id, title }: Session, news: string): void =>
    offer(`"${title}" ${news}.`, 'Show', async () => open(id));

  function isHere(session: Session): boolean {
    const folder = session.worktreeOf ?? session.workspace;
    return (
      wasShown(session) || isOpenHere(folder) || roots.all.includes(asKnownHere(vscode.Uri.parse(folder)).toString())
    );
  }

  function marked(): { mark: Mark; icon: string; sessions: Session[] }[] {
    const all = activity.sessions.filter((session) => markOf(session) && isHere(session));
    return MARKS.map((it) => ({ ...it, sessions: all.filter((session) => markOf(session) === it.mark) })).filter(
      ({ sessions }) => sessions.length > 0,
    );
  }

  function draw(): void {
    const groups = marked();
    const words = groups.map(({ mark, sessions }) => `${sessions.length} ${mark}`).join(', ');
    const label = words ? `Cairn: ${words}` : 'Cairn: Open Chat';
    item.text = ['Cairn', ...groups.map(({ icon, sessions }) => `$(${icon}) ${sessions.length}`)].join(' ');
    item.tooltip = label;
    item.accessibilityInformation = { label, role: 'button' };
    item.backgroundColor =
      groups[0]?.mark === 'waiting' ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    chats.side.panel.showBadge({ value: groups.flatMap(({ sessions }) => sessions).length, tooltip: words });
  }

  /** Of a session that this window has not shown, only a wait that no other client puts to the user is news. */
  function reportOther({ before, now, isListed }: Step): void {
    if (isListed || !now.asks || now.attended || !isHere(now)) return;
    const wasTold = before?.asks && !before.attended && before.revision === now.revision;
    if (!wasTold) notify(now, 'needs you');
  }

  function reportShown({ before, now }: Step): void {
    if (!before) return;
    const waits = now.asks && (!before.asks || now.revision > before.revision);
    const ended = !now.status && now.revision > before.revision;
    if (now.status === 'running' && before.status !== 'running')
      log.info(`${now.id} runs${now.model ? ` on ${now.model}` : ''}`);
    if (!waits && !ended) return;
    const tells = !isInView(now) && (waits || now.unread);
    const failure = ended ? failureOf(now) : undefined;
    if (failure) log.error(`${now.id} has failed. ${failure}`);
    else log.info(`${now.id} ${waits ? 'waits for you' : 'has finished'}`);
    const news = waits ? 'needs you' : failure ? 'has failed' : 'has finished';
    if (tells) notify(now, news);
  }

  function noteShown(): void {
    const known = memory.get('shown') ?? [];
    const fresh = chats.all.flatMap(({ current: { id } }) => (id && !known.includes(id) ? id : []));
    if (fresh.length > 0) memory.set('shown', [...known, ...fresh].slice(-MAX_REMEMBERED));
  }

  async function showActivity(): Promise<unknown> {
    const sessions = marked().flatMap((group) => group.sessions);
    if (sessions.length === 0) return chats.active.panel.reveal();
    const id =
      sessions.length === 1 ? sessions[0]?.id : await pickAmong(sessions, 'Active Sessions', 'None is active.');
    return id && open(id);
  }

  noteShown();
  draw();
  item.show();
  const all = vscode.Disposable.from(
    activity,
    item,
    chats.onDidChange(noteShown),
    activity.onDidChange((steps) => {
      draw();
      for (const step of steps) (wasShown(step.now) ? reportShown : reportOther)(step);
    }),
  );
  return Object.assign(all, { commands: { showActivity } });
}

function failureOf({ lastOutcome, lastError }: Session): string | undefined {
  return lastOutcome === 'timed_out' ? 'It ran out of time.' : lastError?.message;
}

function markOf({ status, asks, unread, archived }: Session): Mark | undefined {
  if (asks) return 'waiting';
  if (status === 'running' || status === 'queued') return 'running';
  return unread && !archived ? 'unread' : undefined;
}
