import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { CairnError } from '../../protocol/errors.ts';
import type { Item, SessionState } from '../../protocol/items.ts';
import type { Usage } from '../../protocol/resources.ts';
import type { Choices } from '../../protocol/shell.ts';
import { AttachButton, useDrop } from './attachments/attach.tsx';
import { Upload } from './attachments/chips.tsx';
import { labelOf, Reference } from './attachments/references.tsx';
import { ContextMeter } from './context-meter.tsx';
import { Button, Icon } from './controls.tsx';
import { focusComposer, Input } from './input/input.tsx';
import { questionOf, runsWorkflow, steerable, useOutbox, type Destination } from './outbox.ts';
import { AgentPicker, EffortPicker, ModePicker } from './pickers.tsx';
import { usePorts } from './ports.ts';
import { Problem } from './problem.tsx';
import { useAttempt } from './state.ts';
import { dollars, shortCount } from './text.ts';
import { useVoice, VoiceBar, VoiceButtons } from './voice/controls.tsx';

interface Props extends Destination {
  model: string | undefined;
  choices: Choices | undefined;
  /** Until the host has answered, this page may yet turn out to be set-up, or a subagent's. */
  isSettled: boolean;
  /** Another page is over the chat. */
  isCovered: boolean;
  items: readonly Item[];
  onTools: () => void;
  onVoices: () => void;
}

export function Composer(props: Props): VNode {
  const { model, choices, isSettled, isCovered, items, onTools, onVoices, ...destination } = props;
  const { client, shell } = usePorts();
  const { text, setText, uploads, references, attach, refer, detach, blank, sending, ...outbox } =
    useOutbox(destination);
  const attempt = useAttempt();
  const { state } = destination;
  const voice = useVoice({ state, items, sendSpoken: outbox.sendSpoken }, isCovered);
  const run = state?.run;
  const steering = steerable(state) !== undefined && !runsWorkflow(state);
  const workflow = (state?.session ?? choices)?.workflow;
  const { label, title, placeholder } = wordsFor(state, workflow);
  const add = (files: File[]): void => act(() => attach(files));
  const dragging = useDrop(add, (uris) =>
    act(async () => refer((await shell.call('shell/resolveUris', { uris })).paths.map((path) => ({ path })))),
  );
  const scripted = model?.startsWith('scripted/');
  const pickModel = (): Promise<unknown> => shell.call('shell/pickModel', { current: model });
  const pickers = { early: choices, session: state?.session, onAct: act };
  useLayoutEffect(() => {
    if (document.hasFocus()) focusComposer();
    return shell.on('shell/focusInput', focusComposer);
  }, [shell]);
  // At each render, as the message goes to the session and model of that moment.
  useLayoutEffect(() =>
    isSettled
      ? shell.on('shell/send', (given) => act(() => outbox.sendAside(given.text, given.references)))
      : undefined,
  );

  function act(work: () => Promise<unknown>): void {
    attempt.run(work);
    focusComposer();
  }

  async function send(queue: boolean): Promise<unknown> {
    const [name = '', more] = text.trim().split(/\s+/, 2);
    const command = new Map<string, () => unknown>([
      ['/new', () => shell.call('shell/showSession', {})],
      ['/model', pickModel],
      ['/tools', onTools],
    ]).get(name.toLowerCase());
    if (!command) return outbox.send(queue);
    if (more)
      throw new CairnError('invalid_params', `${name} takes nothing after it. Send it alone, or in quotes as text.`);
    setText('');
    return command();
  }

  /** The host takes no blank message, and a workflow may need no input. */
  async function runBare(name: string): Promise<void> {
    const { sessionId } = await shell.call('shell/createSession', {});
    await client.call('workflow/run', { sessionId, name, model: destination.picked });
  }

  return (
    <>
      <Problem error={attempt.error} />
      {sending.length > 0 && (
        <p class="pending sending">
          <Icon name="loading" />
          <span class="clipped">{sending.at(-1)}</span>
        </p>
      )}
      {scripted && (
        <p class="scripted">
          <Icon name="info" />
          Scripted tour: the replies are fixed, and no real model is answering.
        </p>
      )}
      <VoiceBar voice={voice} />
      <div class="composer" data-dragging={dragging}>
        {uploads.length + references.length > 0 && (
          <ul class="chips" aria-label="Files to send">
            {references.map((it) => (
              <Reference key={labelOf(it)} reference={it} onRemove={() => act(async () => detach(it))} />
            ))}
            {uploads.map((it) => (
              <Upload key={it} file={it} onRemove={() => act(async () => detach(it))} />
            ))}
          </ul>
        )}
        <Input
          workspace={destination.workspace}
          items={items}
          text={text}
          placeholder={dragging ? 'Drop files to attach them' : placeholder}
          onText={setText}
          onFiles={add}
          onSend={(queue) => (voice.dictation.phase ? voice.dictation.finish() : act(() => send(queue)))}
        />
        <div class="toolbar">
          <AttachButton onFiles={add} />
          <Button
            look="picker"
            icon="chevron-down"
            label={`Model: ${model ?? 'none'}`}
            onClick={() => attempt.run(pickModel)}
          >
            {scripted ? 'Scripted tour' : (model?.slice(model.indexOf('/') + 1) ?? 'Pick a model')}
          </Button>
          {!scripted && <EffortPicker {...pickers} />}
          <span class="gap" />
          <VoiceButtons voice={voice} onVoices={onVoices} />
          {run?.status === 'running' && (
            <Button
              look="quiet"
              icon="debug-pause"
              label="Pause"
              title="Pause before the next step"
              onClick={() => act(() => client.call('run/pause', { runId: run.id }))}
            />
          )}
          {run && (
            <Button
              look="quiet"
              icon="stop-circle"
              label="Stop"
              onClick={() => act(() => outbox.stop(run.sessionId))}
            />
          )}
          {steering && !blank && (
            <Button
              look="quiet"
              icon="list-ordered"
              label="Queue"
              title="Send once this run ends (Alt+Enter)"
              onClick={() => act(() => send(true))}
            />
          )}
          {workflow && blank && !run && (
            <Button
              look="quiet"
              icon="play"
              label="Run"
              title={`Run ${workflow} with its defaults`}
              disabled={attempt.busy}
              onClick={() => act(() => runBare(workflow))}
            />
          )}
          {!((run ?? workflow) && blank) && (
            <Button
              look="quiet"
              icon="arrow-up"
              label={label}
              title={`${title} (Enter)`}
              disabled={blank}
              onClick={() => act(() => send(false))}
            />
          )}
        </div>
      </div>
      <div class="footer">
        <ModePicker {...pickers} />
        <AgentPicker {...pickers} />
        <Button look="quiet" icon="tools" label="Tools" onClick={onTools} />
        {state?.session.revision ? (
          <Button
            look="quiet"
            icon="diff-multiple"
            label="Show Changes"
            title="Show all that this session changed"
            onClick={() => attempt.run(() => shell.call('shell/showChanges', {}))}
          />
        ) : null}
        <Spending usage={state?.usage} />
        {state && <ContextMeter state={state} model={destination.picked} onAct={act} />}
      </div>
    </>
  );
}

interface Words {
  label: string;
  title: string;
  placeholder: string;
}

/** What Enter does now. */
function wordsFor(state: SessionState | undefined, workflow: string | null | undefined): Words {
  const run = steerable(state);
  if (questionOf(state)?.event)
    return {
      label: 'Send Data',
      title: 'Send the event with this data',
      placeholder: "The event's data, to send it by hand",
    };
  if (questionOf(state))
    return { label: 'Send Answer', title: 'Answer the question', placeholder: 'Answer the question above' };
  if (!run && workflow)
    return { label: 'Run', title: `Run ${workflow}`, placeholder: `Run ${workflow} with text, or name=value` };
  if (!run) return { label: 'Send', title: 'Send', placeholder: 'Ask anything. @ for files, / for commands' };
  const gate = state?.waits[0]?.gate;
  if (gate === 'plan') return { label: 'Send', title: 'Keep planning', placeholder: 'Say what to change in the plan' };
  if (gate === 'repeats')
    return { label: 'Send', title: 'Go on with this advice', placeholder: 'Say what to try instead' };
  if (runsWorkflow(state))
    return { label: 'Queue', title: 'Send once the workflow ends', placeholder: 'Queue a message for afterwards' };
  return {
    label: 'Steer',
    title: 'Show the model at its next step',
    placeholder: run.status === 'waiting' ? 'Cairn waits for your answer above' : 'Enter to steer, Alt+Enter to queue',
  };
}

function Spending({ usage }: { usage: Usage | undefined }): VNode {
  const total = usage ? usage.inputTokens + usage.outputTokens : 0;
  if (!usage || total === 0) return <span class="spending" />;
  const detail = [
    `${usage.inputTokens.toLocaleString()} in`,
    usage.cachedTokens && `${usage.cachedTokens.toLocaleString()} of them cached`,
    `${usage.outputTokens.toLocaleString()} out`,
    usage.estimated && 'estimated',
  ];
  return (
    <span class="spending clipped" title={`Tokens in this session: ${detail.filter(Boolean).join(', ')}`}>
      <span class={usage.cost ? 'roomy' : undefined}>
        {usage.estimated && '~'}
        {shortCount(total)} tokens{usage.cost ? ' · ' : ''}
      </span>
      {usage.cost ? dollars(usage.cost) : ''}
    </span>
  );
}
