// Where each step of the session's workflow stands, above the input.
import type { VNode } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { StepProgress, WorkflowProgress } from '../../../protocol/methods/workflows.ts';
import type { Session } from '../../../protocol/resources.ts';
import { Button, Icon, Verbatim } from '../controls.tsx';
import { Countdown } from '../countdown.tsx';
import { focusComposer } from '../input/input.tsx';
import { useCan, usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { Shown } from '../shown.ts';
import { useAttempt } from '../state.ts';
import { pathOf } from '../uris.ts';
import { duration, StatusMark } from './status.tsx';

interface Props {
  workflow: WorkflowProgress;
  /** Absent until the run has ended. */
  outcome: Session['lastOutcome'];
  onSeek: (itemId: string) => void;
  onEvidence: () => void;
}

export function WorkflowSteps({ workflow: { runId, name, uri, steps }, outcome, onSeek, onEvidence }: Props): VNode {
  const { client, shell } = usePorts();
  const model = useContext(Shown)?.picked;
  const opensFiles = useCan('shell/openFile');
  const [open, setOpen] = useState(true);
  const { busy, error, run } = useAttempt();
  const current = outcome === 'completed' ? undefined : currentOf(steps, outcome !== undefined);
  const finished = steps.filter(({ status }) => status === 'done' || status === 'skipped').length;
  const starts = new Set(outcome ? startsOf(steps) : []);
  const heading = !open && current ? `${name}: ${current.title}` : name;

  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    // It must not move under someone who is using it.
    if (list.current?.matches(':hover, :focus-within')) return;
    list.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest' });
  }, [current?.id, current?.status, current?.error, open]);

  function replay({ id: step }: StepProgress): void {
    run(async () => {
      const { sessionId } = await client.call('workflow/replay', { runId, step, model });
      await shell.call('shell/showSession', { sessionId });
      // The button is about to go.
      focusComposer();
    });
  }

  return (
    <section class="workflow" aria-label={`Workflow ${name}`}>
      <div class="line">
        <button type="button" class="button quiet line" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon name={open ? 'chevron-down' : 'chevron-right'} />
          {!open && current && <StatusMark status={current.status} />}
          <span class="clipped" title={heading} dir="auto">
            {heading}
          </span>
          <span class="hint" aria-hidden="true">
            {finished}/{steps.length}
          </span>
          <span class="unseen">
            , {finished} of {steps.length} steps finished
          </span>
        </button>
        {uri && opensFiles && (
          <Button
            look="quiet"
            icon="go-to-file"
            label="Open the Workflow"
            onClick={() => run(() => shell.call('shell/openFile', { path: pathOf(uri), line: current?.line }))}
          />
        )}
        <Button look="quiet" icon="checklist" label="Show Evidence" onClick={onEvidence} />
      </div>
      {open && (
        // It scrolls, so the keyboard must reach it.
        <ol ref={list} aria-label="Steps" tabIndex={0}>
          {steps.map((step) => (
            <Step key={step.id} step={step} isCurrent={step === current} onSeek={onSeek}>
              {starts.has(step) && (
                <Button
                  look="quiet"
                  icon="debug-restart"
                  label={`Replay from ${step.title}`}
                  title="Replay from here"
                  disabled={busy}
                  onClick={() => replay(step)}
                />
              )}
            </Step>
          ))}
        </ol>
      )}
      <Problem error={error} />
    </section>
  );
}

/** The innermost step that needs the user, else that runs. Once the run has ended, the one that ended it. */
function currentOf(steps: StepProgress[], hasEnded: boolean): StepProgress | undefined {
  const last = (...wanted: StepProgress['status'][]): StepProgress | undefined =>
    steps.findLast(({ status }) => wanted.includes(status));
  return hasEnded ? last('failed', 'stopped') : (last('waiting') ?? last('running'));
}

/** Where a replay can start: at a step that the run reached, outside any `foreach` and `on_error`. */
function startsOf(steps: StepProgress[]): StepProgress[] {
  const around: StepProgress[] = [];
  return steps.filter((step) => {
    around.splice(step.depth, Infinity, step);
    const isPlain = around.slice(0, -1).every(({ kind, items }) => !items && (kind === 'steps' || kind === 'parallel'));
    return isPlain && step.status !== 'pending';
  });
}

interface StepProps {
  step: StepProgress;
  isCurrent: boolean;
  onSeek: (itemId: string) => void;
  children: VNode | false;
}

function Step({ step, isCurrent, onSeek, children }: StepProps): VNode {
  const { title, depth, status, error, retryAt, itemId, reused, durationMs } = step;
  const counts = countsOf(step);
  return (
    <li
      data-status={status}
      aria-level={depth + 1}
      aria-current={isCurrent ? 'step' : undefined}
      style={{ '--depth': depth }}
    >
      <div class="line">
        <StatusMark status={status} />
        {itemId ? (
          <Button look="link" title={`Go to ${title} in the conversation`} onClick={() => onSeek(itemId)}>
            <Verbatim text={title} />
          </Button>
        ) : (
          <span class="clipped" title={title}>
            <Verbatim text={title} />
          </span>
        )}
        <span class="hint facts">
          {counts && <span>{counts}</span>}
          {!reused && durationMs !== undefined && (
            <span class="time">
              {counts && ' · '}
              {duration(durationMs)}
            </span>
          )}
        </span>
        {children}
      </div>
      {error && (
        <p class="hint why" title={error} dir="auto">
          {error}
        </p>
      )}
      {retryAt && (
        <p class="hint">
          <Countdown until={retryAt} />
        </p>
      )}
    </li>
  );
}

function countsOf({ status, items, tries, reused }: StepProgress): string {
  if (reused) return 'reused';
  if (status === 'skipped') return 'skipped';
  const facts = [items && `${items.finished} of ${items.total}`, tries > 1 && `${tries} tries`];
  return facts.filter(Boolean).join(' · ');
}
