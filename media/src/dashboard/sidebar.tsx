import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { ageOf } from '../../../protocol/age.ts';
import type { SearchHit } from '../../../protocol/methods/sessions.ts';
import type { Session } from '../../../protocol/resources.ts';
import { Button, Icon } from '../controls.tsx';
import { usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { nameOf, pathOf } from '../uris.ts';
import { useLoaded } from '../load.ts';
import { go, hrefOf, type Place } from './place.ts';
import { listSessions, projectOf } from './sessions.ts';

export const PAGES = [
  { page: 'inbox', name: 'Inbox', icon: 'inbox' },
  { page: 'automations', name: 'Automations', icon: 'watch' },
  { page: 'tools', name: 'Tools', icon: 'tools' },
  { page: 'models', name: 'Models', icon: 'chip' },
  { page: 'memory', name: 'Memory', icon: 'bookmark' },
];

type Listed = Session & Partial<SearchHit>;

interface Props {
  place: Place;
  project: string | undefined;
  projects: string[];
  waiting: Session[];
  /** How many entries of the inbox are, if any. */
  unseen: string | undefined;
  /** Rises when any session changes. */
  changes: number;
  /** The user has chosen somewhere to go. */
  onGo: (hit?: Listed) => void;
  onSignOut: () => Promise<void>;
}

export function Sidebar({ place, project, projects, waiting, unseen, changes, onGo, onSignOut }: Props): VNode {
  const { client } = usePorts();
  const [typed, setTyped] = useState('');
  const [only, setOnly] = useState('');
  const [pages, setPages] = useState(1);
  const leaving = useAttempt();
  const [query, workspace] = [typed.trim(), only || undefined];

  async function list(): Promise<{ groups: [string, Listed[]][]; more?: boolean; searched?: boolean }> {
    if (query) {
      const { items } = await client.call('session/search', { query, workspace, limit: 50 });
      return { groups: [['Results', items]], searched: true };
    }
    const [pinned, recent] = await Promise.all([
      listSessions(client, { workspace, pinned: true }, Infinity),
      listSessions(client, { workspace }, pages),
    ]);
    return {
      groups: [
        ['Pinned', pinned.items],
        ['Recent', recent.items.filter((it) => !it.pinned)],
      ],
      more: recent.more,
    };
  }
  const { value, error } = useLoaded(list, [client, query, workspace, pages, changes]);
  // What waits is shown first, whichever project is chosen.
  const first = value?.searched ? [] : waiting;
  const rest = (value?.groups ?? []).map(
    ([name, all]) => [name, all.filter(({ id }) => !first.some((it) => it.id === id))] as const,
  );
  const groups = [['Waiting for you', first] as const, ...rest].filter(([, sessions]) => sessions.length > 0);

  return (
    <nav class="sidebar" aria-label="Sessions">
      <div class="stack">
        <Button
          icon="add"
          onClick={() => {
            go({ project: workspace ?? project });
            onGo();
          }}
        >
          New Session
        </Button>
        <input
          type="search"
          aria-label="Search the sessions"
          placeholder="Search"
          maxLength={1000}
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        />
        {(projects.length > 1 || only) && (
          <select aria-label="Project" value={only} onChange={({ currentTarget }) => setOnly(currentTarget.value)}>
            <option value="">All projects</option>
            {projects.map((uri) => (
              <option key={uri} value={uri}>
                {projects.some((other) => other !== uri && nameOf(other) === nameOf(uri)) ? pathOf(uri) : nameOf(uri)}
              </option>
            ))}
          </select>
        )}
      </div>
      <div class="sessions">
        {error?.code !== 'host_unavailable' && <Problem error={error} />}
        {groups.map(([name, sessions]) => (
          <section key={name} aria-label={name}>
            <h2>{name}</h2>
            {sessions.map((it) => (
              <Row key={it.id} session={it} isCurrent={it.id === place.session && !place.page} onGo={onGo} />
            ))}
          </section>
        ))}
        {value && groups.length === 0 && (
          <p class="hint empty">{value.searched ? 'No session matches.' : 'No sessions yet.'}</p>
        )}
        {value?.more && (
          <Button look="link" onClick={() => setPages(pages + 1)}>
            Show older
          </Button>
        )}
      </div>
      <div class="destinations">
        {PAGES.map(({ page, name, icon }) => (
          <a
            class="entry"
            href={hrefOf({ session: place.session, project: place.project, page })}
            aria-current={page === place.page && 'page'}
            onClick={() => onGo()}
          >
            <Icon name={icon} />
            {name}
            {page === 'inbox' && unseen && (
              <span class="count">
                {unseen}
                <span class="unseen"> unseen</span>
              </span>
            )}
          </a>
        ))}
        <button type="button" class="entry" onClick={() => leaving.run(onSignOut)}>
          <Icon name="sign-out" />
          Sign Out
        </button>
        <Problem error={leaving.error} />
      </div>
    </nav>
  );
}

/** The most pressing one. */
function markOf({ asks, status, unread, lastOutcome }: Session): { word: string; icon: string } | undefined {
  if (asks) return { word: 'waiting', icon: 'bell-dot' };
  if (status === 'running' || status === 'queued') return { word: 'running', icon: 'loading' };
  if (status === 'paused' || status === 'interrupted') return { word: status, icon: 'debug-pause' };
  if (unread) return { word: 'unread', icon: 'circle-filled' };
  return lastOutcome === 'failed' ? { word: 'failed', icon: 'error' } : undefined;
}

function Row({ session, isCurrent, onGo }: { session: Listed; isCurrent: boolean; onGo: Props['onGo'] }): VNode {
  const { id, title, updatedAt, archived, itemId, snippet } = session;
  const mark = markOf(session);
  return (
    <a
      class="entry session"
      href={hrefOf({ session: id })}
      title={title}
      aria-current={isCurrent && 'page'}
      data-mark={mark?.word}
      onClick={() => onGo(session)}
    >
      <span class="clipped" dir="auto">
        {title || 'New session'}
      </span>
      {mark && (
        <span class="mark" role="img" aria-label={mark.word}>
          <Icon name={mark.icon} />
        </span>
      )}
      <span class="hint clipped">
        {[nameOf(projectOf(session)), ageOf(updatedAt), archived && 'archived'].filter(Boolean).join(' · ')}
      </span>
      {itemId && (
        <span class="hint snippet" dir="auto">
          {snippet}
        </span>
      )}
    </a>
  );
}
