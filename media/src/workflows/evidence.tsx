// What each step of a workflow's run was given, gave and changed.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { StepEvidence, WorkflowEvidence, WorkflowProgress } from '../../../protocol/methods/workflows.ts';
import { copy } from '../clipboard.ts';
import { Button, Icon, takeFocus, Verbatim } from '../controls.tsx';
import { Diff } from '../diff.tsx';
import { usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { plural } from '../text.ts';
import { duration, StatusMark } from './status.tsx';

const PAGE_STEPS = 200;
const MAX_VALUE_CHARACTERS = 20_000;

export function EvidencePage({ workflow, onLeave }: { workflow: WorkflowProgress; onLeave: () => void }): VNode {
  const { client } = usePorts();
  const { runId, name, steps } = workflow;
  const [evidence, setEvidence] = useState<WorkflowEvidence>();
  const [limit, setLimit] = useState(PAGE_STEPS);
  const [copied, setCopied] = useState(false);
  const { error, run } = useAttempt();
  useEffect(() => {
    let isLatest = true;
    run(() => client.call('workflow/evidence', { runId }).then((it) => isLatest && setEvidence(it)));
    return () => void (isLatest = false);
  }, [runId, steps.map(({ status }) => status).join()]);

  return (
    <main class="tools-page evidence" aria-label="Evidence" onKeyDown={({ key }) => key === 'Escape' && onLeave()}>
      <header class="line">
        <Button look="quiet" icon="arrow-left" label="Back to the Chat" onClick={onLeave} />
        <h1 class="clipped" ref={takeFocus} tabIndex={-1} title={name}>
          Evidence of {name}
        </h1>
        <span class="gap" />
        {evidence && (
          <Button
            look="quiet"
            icon={copied ? 'check' : 'copy'}
            label="Copy as JSON"
            onClick={() => run(() => copy(JSON.stringify(evidence, null, 2), setCopied))}
          />
        )}
      </header>
      <Problem error={error} />
      {evidence && (
        <>
          <Value name="Params" value={evidence.params} />
          <Value name="Output" value={evidence.output} />
          <section aria-label="Steps">
            <h2>Steps</h2>
            {evidence.steps.slice(0, limit).map((step) => (
              <Step key={step.key} step={step} />
            ))}
            {evidence.steps.length > limit && (
              <Button look="link" onClick={() => setLimit(limit + PAGE_STEPS)}>
                Show more ({plural(evidence.steps.length - limit, 'step')} left)
              </Button>
            )}
          </section>
          <Fold head={<span class="clipped">The workflow as it ran</span>}>
            <Text name="The workflow as it ran" text={evidence.source} />
          </Fold>
        </>
      )}
    </main>
  );
}

function Fold({
  head,
  opened = false,
  children,
}: {
  head: VNode;
  opened?: boolean;
  children: ComponentChildren;
}): VNode {
  const [open, setOpen] = useState(opened);
  return (
    <div class="fold">
      <button type="button" class="button quiet line" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        {head}
      </button>
      {open && <div class="details">{children}</div>}
    </div>
  );
}

function Step({ step }: { step: StepEvidence }): VNode {
  const { shell } = usePorts();
  const opening = useAttempt();
  const { key, kind, status, reused, input, output, error, startedAt, durationMs, tries, changes } = step;
  const head = (
    <>
      <StatusMark status={status} />
      <span class="clipped" title={key}>
        {key}
      </span>
      <span class="hint facts">
        {reused ? 'reused' : status !== 'skipped' && durationMs !== undefined && duration(durationMs)}
      </span>
    </>
  );
  return (
    <Fold head={head} opened={status === 'failed'}>
      <p class="hint">
        {kind} · {new Date(startedAt).toLocaleString()}
      </p>
      <Value name="Error" value={error} />
      <Value name="Input" value={input} />
      <Value name="Output" value={withoutEchoes(output)} />
      {(tries.length > 1 || tries[0]?.sessionId) && (
        <ol class="tries" aria-label="Tries">
          {tries.map(({ sessionId, ...it }, at) => (
            <li>
              <div class="line">
                <StatusMark status={it.status} />
                <span>Try {at + 1}</span>
                {sessionId && (
                  <Button look="link" onClick={() => opening.run(() => shell.call('shell/showSession', { sessionId }))}>
                    Open its session
                  </Button>
                )}
                <span class="hint facts">{duration(Date.parse(it.endedAt) - Date.parse(it.startedAt))}</span>
              </div>
              {it.error && (
                <p class="hint why" title={it.error}>
                  {it.error}
                </p>
              )}
            </li>
          ))}
        </ol>
      )}
      <Problem error={opening.error} />
      {changes.map(({ operation, path, diff }) => (
        <>
          <p class="hint">
            {operation} <Verbatim text={path} />
          </p>
          {diff && <Diff diff={diff} />}
        </>
      ))}
    </Fold>
  );
}

/** An object shows field by field, so that a command's output keeps its lines. */
function Value({ name, value }: { name: string; value: unknown }): VNode | null {
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
  const fields = isObject ? Object.entries(value).filter(([, it]) => it !== null && it !== '') : undefined;
  if (value === undefined || fields?.length === 0) return null;
  const text = fields?.map(([key, it]) => `${key}:${indented(textOf(it))}`).join('\n') ?? textOf(value);
  return (
    <div>
      <p class="hint">{name}</p>
      <Text name={name} text={text} />
    </div>
  );
}

function Text({ name, text }: { name: string; text: string }): VNode {
  const left = text.length - MAX_VALUE_CHARACTERS;
  return (
    <div class="output" role="group" aria-label={name} tabIndex={0}>
      <pre>
        {text.slice(0, MAX_VALUE_CHARACTERS).toWellFormed()}
        {left > 0 && `\n[${plural(left, 'more character')}. Copy as JSON has them all.]`}
      </pre>
    </div>
  );
}

/** A tool's result often has one text under several names. */
function withoutEchoes(result: unknown): unknown {
  if (typeof result !== 'object' || result === null || !('output' in result)) return result;
  const isEcho = (key: string, value: unknown): boolean => key !== 'output' && value === result.output;
  return Object.fromEntries(Object.entries(result).filter((field) => !isEcho(...field)));
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value.trimEnd() : JSON.stringify(value, null, 2);
}

function indented(text: string): string {
  return text.includes('\n') ? `\n${text}`.replaceAll('\n', '\n  ') : ` ${text}`;
}
