// The frame around the chat UI: the sidebar, the pages, and a dialog for each thing that an editor would ask.
import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { createChosen } from '../../../protocol/choices.ts';
import { CairnError } from '../../../protocol/errors.ts';
import type { Choices, ShellContext } from '../../../protocol/shell.ts';
import { watchSessions } from '../../../protocol/watch.ts';
import { App } from '../app.tsx';
import { AutomationsPage } from '../automations/page.tsx';
import { Button, Icon } from '../controls.tsx';
import { usePorts } from '../ports.ts';
import { ToolsPage } from '../tools-page.tsx';
import { nameOf, pathOf } from '../uris.ts';
import { Logo } from '../welcome.tsx';
import { ChangesDialog, RewindDialog } from './changes.tsx';
import { Dialog } from './dialog.tsx';
import { useChanges, useLoaded } from '../load.ts';
import { InboxPage, useInbox } from './inbox.tsx';
import { MemoryPage } from './memory.tsx';
import { ModelDialog, ModelsPage } from './models.tsx';
import { go, usePlace } from './place.ts';
import { ProjectDialog, SessionDialog } from './session-dialogs.tsx';
import { overviewOf, projectOf, useMarkRead } from './sessions.ts';
import type { Actions, BrowserShell } from './shell.ts';
import { PAGES, Sidebar } from './sidebar.tsx';
import { NotesDialog, WorktreeDialog } from './worktree.tsx';

export function Dashboard({ shell, onSignOut }: { shell: BrowserShell; onSignOut: () => Promise<void> }): VNode {
  const { client } = usePorts();
  const place = usePlace();
  const sessionId = place.session;
  const page = PAGES.find((it) => it.page === place.page);
  const changes = useChanges((changed, signal) => watchSessions(client, changed, signal));
  const inbox = useInbox(changes);
  const overview = useLoaded(() => overviewOf(client), [client, changes]);
  const status = useLoaded(() => client.call('http/status', {}), [client, changes > 0]);
  const found = useLoaded(
    async () => (sessionId ? client.call('session/get', { sessionId }) : undefined),
    [client, sessionId, changes],
  );
  const session = found.value?.id === sessionId ? found.value : undefined;
  useMarkRead(page ? undefined : session);

  const { latest = [], waiting = [] } = overview.value ?? {};
  const known = [place.project, session && projectOf(session), ...latest.map(projectOf), status.value?.workspace];
  const projects = [...new Set(known.filter((it) => it !== undefined))];
  const [project] = projects;
  const workspace = session?.workspace ?? project;
  const isLoaded = Boolean((overview.value ?? overview.error) && (status.value ?? status.error));
  useEffect(() => {
    if (found.error?.code === 'not_found') go({ project }, 'replaceState');
  }, [found.error]);
  // Or a prompt that is being typed would follow whichever project was active last.
  useEffect(() => {
    if (isLoaded && project && !sessionId && !place.project) go({ ...place, project }, 'replaceState');
  }, [isLoaded, place, project]);

  // A pick holds for the session in which it was made, or for the one that the next prompt creates.
  const [pick, setPick] = useState<{ model: string; sessionId?: string }>();
  const model = pick?.sessionId === sessionId ? pick?.model : undefined;
  const [choices, setChoices] = useState<Choices>();
  useEffect(() => {
    if (session) setChoices(undefined);
  }, [session]);
  const context = useMemo<ShellContext>(
    () => ({ workspace, sessionId, model, choices, page: 'dashboard', trusted: true, offersTour: false }),
    [workspace, sessionId, model, choices],
  );
  useLayoutEffect(() => shell.notify('shell/contextChanged', context), [shell, context]);
  useLayoutEffect(() => {
    // The microphone is never open behind another page.
    if (page) shell.notify('shell/voice', { action: 'stop' });
    else shell.notify('shell/focusInput', {});
  }, [shell, sessionId, page]);

  const [dialog, setDialog] = useState<VNode>();
  const [hasDrawer, setHasDrawer] = useState(false);
  const stage = useRef<HTMLDivElement>(null);
  const onClose = (): void => setDialog(undefined);
  const own = { sessionId: sessionId ?? '', onClose };
  const choose = (title: string, current: string | undefined, onPick: (model: string) => unknown): void =>
    setDialog(
      <ModelDialog
        {...{ title, workspace, current, onPick, onClose }}
        onSetUp={() => shell.notify('shell/showSetup', {})}
      />,
    );

  function show(next: string | undefined): void {
    if (pick && !sessionId) setPick({ ...pick, sessionId: next });
    go(next ? { session: next, project } : { project });
  }

  const actions: Actions = {
    'shell/context': () => context,
    'shell/choose': (chosen) =>
      sessionId
        ? client.call('session/update', { sessionId, ...chosen })
        : setChoices((last) => ({ ...last, ...chosen })),
    async 'shell/createSession'() {
      if (sessionId) return { sessionId };
      if (!workspace) throw new CairnError('invalid_params', 'Choose a project first.');
      const id = await createChosen(client, workspace, choices);
      show(id);
      return { sessionId: id };
    },
    'shell/showSession': ({ sessionId: next }) => show(next),
    'shell/showMemory': () => go({ ...place, page: 'memory' }),
    'shell/openFolder': () => setDialog(<ProjectDialog projects={projects} page={place.page} onClose={onClose} />),
    'shell/pickModel': ({ current }) =>
      choose('Pick a Model', current, (picked) => setPick({ model: picked, sessionId })),
    'shell/retry': ({ at }) =>
      choose('Retry with a Model', session?.model, async (picked) => {
        const fork = await client.call('session/resend', { sessionId: own.sessionId, at, model: picked });
        go({ session: fork.session.id });
      }),
    'shell/showChanges': () => setDialog(<ChangesDialog {...own} />),
    'shell/rewind': ({ to }) =>
      setDialog(<RewindDialog {...own} to={to} onPrompt={(text) => shell.notify('shell/restorePrompt', { text })} />),
    async 'shell/forkWorktree'({ at }) {
      const { session: fork, notes } = await client.call('worktree/fork', { sessionId: own.sessionId, at });
      go({ session: fork.id });
      if (notes.length > 0) setDialog(<NotesDialog title="About This Worktree" notes={notes} onClose={onClose} />);
    },
    'shell/worktree': ({ action }) => setDialog(<WorktreeDialog {...own} action={action} />),
  };
  shell.actions = actions;

  const title = page?.name ?? (sessionId ? session && (session.title || 'New session') : 'New session');
  useEffect(() => {
    document.title = `${waiting.length > 0 ? `(${waiting.length}) ` : ''}${title ? `${title} · ` : ''}Cairn`;
  }, [title, waiting.length]);

  const sidebar = (
    <Sidebar
      {...{ place, project, projects, waiting, changes, onSignOut }}
      unseen={inbox.unseen}
      onGo={(hit) => {
        setHasDrawer(false);
        if (hit?.itemId) shell.notify('shell/showItem', { sessionId: hit.id, itemId: hit.itemId });
      }}
    />
  );
  const elsewhere = waiting.filter(({ id }) => page !== undefined || id !== sessionId).length;
  const leave = (): void => go({ ...place, page: undefined });
  return (
    <div class="dashboard">
      <aside>
        <button type="button" class="button primary skip" onClick={() => stage.current?.focus()}>
          Skip the Sidebar
        </button>
        <div class="line brand">
          <Logo />
          Cairn
        </div>
        {sidebar}
      </aside>
      <div class="stage" ref={stage} tabIndex={-1}>
        <header class="line bar">
          <span class="opener" data-waiting={elsewhere || inbox.unseen}>
            <Button
              look="quiet"
              icon="menu"
              label={elsewhere ? `Sessions, ${elsewhere} waiting` : 'Sessions'}
              onClick={() => setHasDrawer(true)}
            />
          </span>
          <h1 class="clipped" dir="auto">
            {title ?? 'Cairn'}
          </h1>
          {project &&
            (sessionId ? (
              <span class="hint clipped project" title={pathOf(project)}>
                <Icon name="folder" /> {nameOf(project)}
              </span>
            ) : (
              <Button
                look="picker"
                icon="chevron-down"
                label={`Project: ${nameOf(project)}`}
                title={pathOf(project)}
                onClick={() => void shell.call('shell/openFolder', {})}
              >
                {nameOf(project)}
              </Button>
            ))}
          <span class="gap" />
          {session && !page && !session.subagentOf && (
            <Button
              look="quiet"
              icon="ellipsis"
              label="Session Settings"
              onClick={() => setDialog(<SessionDialog session={session} onClose={onClose} />)}
            />
          )}
        </header>
        <div class="view" hidden={page !== undefined}>
          {isLoaded && <App />}
        </div>
        {page && (
          <div class="view">
            {page.page === 'inbox' && <InboxPage changes={inbox.changes} hasUnseen={inbox.unseen !== undefined} />}
            {page.page === 'automations' && isLoaded && (
              <AutomationsPage
                route={place}
                folders={projects}
                onRoute={(route) => go({ session: sessionId, project: place.project, page: place.page, ...route })}
              />
            )}
            {page.page === 'tools' && <ToolsPage workspace={workspace} sessionId={sessionId} onLeave={leave} />}
            {page.page === 'models' && <ModelsPage workspace={workspace} />}
            {page.page === 'memory' && <MemoryPage key={workspace} workspace={workspace} sessionId={sessionId} />}
          </div>
        )}
      </div>
      {hasDrawer && (
        <Dialog title="Cairn" look="drawer" onClose={() => setHasDrawer(false)}>
          {sidebar}
        </Dialog>
      )}
      {dialog}
    </div>
  );
}
