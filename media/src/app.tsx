import type { VNode } from 'preact';
import { useCallback, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { ShellContext } from '../../protocol/shell.ts';
import { BackgroundCommands } from './background.tsx';
import { Origin } from './branching/origin.tsx';
import { Composer } from './composer.tsx';
import { Icon } from './controls.tsx';
import { DraftsOf } from './drafts.tsx';
import { HeldSends } from './held-sends.ts';
import { focusComposer } from './input/input.tsx';
import { OpenMedia } from './made/figure.tsx';
import { MediaPage } from './made/media-page.tsx';
import { usePorts } from './ports.ts';
import { OpenSetup, Problem } from './problem.tsx';
import { Announcer, RunBar } from './run-status.tsx';
import { Setup } from './setup.tsx';
import { Shown } from './shown.ts';
import { useDefaultModel, useSession, useShellContext } from './state.ts';
import { SubagentBar } from './subagents.tsx';
import { Todos } from './todos.tsx';
import { ToolsPage } from './tools-page.tsx';
import { useSought, type Seek, type Sought } from './transcript/sought.ts';
import { Transcript } from './transcript/transcript.tsx';
import { Speech, useSpeechOf } from './voice/speech.tsx';
import { VoicesPage } from './voice/voices-page.tsx';
import { Waits } from './waits/waits.tsx';
import { EmptySession, NoFolder, Untrusted } from './welcome.tsx';
import { EvidencePage } from './workflows/evidence.tsx';
import { WorkflowSteps } from './workflows/steps.tsx';

export function App(): VNode | null {
  const { shell } = usePorts();
  const context = useShellContext();
  const [sought, seek] = useSought();
  const [settingUp, setSettingUp] = useState(false);
  const openSetup = useCallback(() => setSettingUp(true), []);
  useLayoutEffect(() => shell.on('shell/showSetup', openSetup), [shell, openSetup]);

  if (!context) return null;
  const place = context.page ?? context.workspace ?? '';
  return (
    <OpenSetup value={openSetup}>
      <DraftsOf key={place} place={place}>
        {context.trusted ? (
          <Chat
            context={context}
            sought={sought}
            seek={seek}
            settingUp={settingUp}
            closeSetup={() => setSettingUp(false)}
          />
        ) : (
          <>
            <Untrusted />
            <HeldSends />
          </>
        )}
      </DraftsOf>
    </OpenSetup>
  );
}

interface ChatProps {
  context: ShellContext;
  sought: Sought | undefined;
  seek: Seek;
  settingUp: boolean;
  closeSetup: () => void;
}

function Chat({ context, sought, seek, settingUp, closeSetup }: ChatProps): VNode {
  const { shell } = usePorts();
  const { workspace, sessionId, editor } = context;
  const session = useSession(sessionId);
  const defaults = useDefaultModel(context);
  const { view } = session;

  // A session keeps its last model, so one that was just set up must be asked for, until the user picks another.
  const [saved, setSaved] = useState<{ model: string; over?: string }>();
  const picked = saved && saved.over === context.model ? saved.model : context.model;
  const model = picked ?? view?.state.session.model ?? defaults.model;
  const firstUse = defaults.known && !model && !sessionId;

  const shown = useMemo(
    () => (workspace ? { workspace, sessionId, picked, editor } : undefined),
    [workspace, sessionId, picked, editor],
  );
  const speech = useSpeechOf({ workspace, sessionId }, view);
  const [page, setPage] = useState<'tools' | 'voices' | 'media'>();
  const leave = (): void => setPage(undefined);
  const openMedia = useCallback(() => setPage('media'), []);
  useLayoutEffect(() => shell.on('shell/showTools', () => setPage('tools')), [shell]);
  useLayoutEffect(() => shell.on('shell/showVoices', () => setPage('voices')), [shell]);
  useLayoutEffect(() => shell.on('shell/showMedia', openMedia), [shell]);
  useLayoutEffect(() => shell.on('shell/focusInput', leave), [shell]);
  const workflow = view?.state.workflow;
  const [evidenceOf, setEvidenceOf] = useState<string>();
  const atEvidence = !page && workflow !== undefined && workflow.runId === evidenceOf;
  useLayoutEffect(() => shell.on('shell/focusInput', () => setEvidenceOf(undefined)), [shell]);
  useLayoutEffect(() => setEvidenceOf(undefined), [sessionId]);
  const isCovered = page !== undefined || atEvidence;
  useLayoutEffect(() => {
    if (!isCovered && document.hasFocus()) focusComposer();
  }, [isCovered]);

  if (settingUp || firstUse) {
    const finish = (chosen: string): void => {
      setSaved({ model: chosen, over: context.model });
      closeSetup();
    };
    return (
      <>
        <Setup offersTour={context.offersTour} onSaved={finish} onLeave={firstUse ? undefined : closeSetup} />
        <HeldSends />
      </>
    );
  }
  if (!shown)
    return (
      <>
        <NoFolder offersTour={context.offersTour} />
        <HeldSends />
      </>
    );

  const error = session.error ?? defaults.error;
  const unreachable = error?.code === 'host_unavailable';
  const parentId = view?.state.session.subagentOf;
  const empty = sessionId ? view?.items.length === 0 && !view.state.run : defaults.known;
  return (
    <Shown value={shown}>
      <Speech value={speech}>
        {page === 'tools' && <ToolsPage workspace={workspace} sessionId={sessionId} onLeave={leave} />}
        {page === 'voices' && <VoicesPage pins={view?.state.session.pins.media} onLeave={leave} />}
        {page === 'media' && <MediaPage state={view?.state} onLeave={leave} />}
        {atEvidence && <EvidencePage workflow={workflow} onLeave={() => setEvidenceOf(undefined)} />}
        <main class="chat" hidden={isCovered} data-editor={editor}>
          {unreachable && (
            <div class="banner" role="status">
              <Icon name="loading" />
              <span>Reconnecting… {error.message}</span>
            </div>
          )}
          {view && <Origin session={view.state.session} />}
          {view && !empty ? (
            <OpenMedia value={openMedia}>
              <Transcript key={sessionId} view={view} sought={sought} atEnd={session.atEnd} />
            </OpenMedia>
          ) : (
            <div class="blank">{empty && <EmptySession />}</div>
          )}
          <div class="dock">
            {error && !unreachable && <Problem error={error} />}
            {view && <Waits state={view.state} />}
            {view && <BackgroundCommands commands={view.state.background} />}
            {view && <RunBar state={view.state} />}
            {view && workflow && (
              <WorkflowSteps
                key={workflow.runId}
                workflow={workflow}
                outcome={view.state.run ? undefined : view.state.session.lastOutcome}
                onSeek={(itemId) => seek({ sessionId: view.state.session.id, itemId, focus: true })}
                onEvidence={() => setEvidenceOf(workflow.runId)}
              />
            )}
            {view && <Todos todos={view.state.todos} />}
            {view && parentId ? (
              <>
                <SubagentBar parentId={parentId} state={view.state} />
                <HeldSends parentId={parentId} />
              </>
            ) : (
              <Composer
                {...shown}
                state={view?.state}
                items={view?.items ?? []}
                model={model}
                choices={context.choices}
                isSettled={error !== undefined || (sessionId ? view !== undefined : defaults.known)}
                isCovered={isCovered}
                onTools={() => setPage('tools')}
                onVoices={() => setPage('voices')}
              />
            )}
          </div>
          {view && <Announcer view={view} />}
        </main>
      </Speech>
    </Shown>
  );
}
