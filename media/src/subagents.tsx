// A subagent, as its parent shows it, and its own page.
import type { VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { SessionState, ToolItem, ToolStatus } from '../../protocol/items.ts';
import type { Wait } from '../../protocol/resources.ts';
import { Button, Icon, Twistie, Verbatim } from './controls.tsx';
import { Markdown } from './markdown/markdown.tsx';
import { usePorts } from './ports.ts';
import { Problem } from './problem.tsx';
import { Shown } from './shown.ts';
import { useAttempt } from './state.ts';
import { StepCaption } from './workflows/status.tsx';

const STATUS_LABELS: Partial<Record<ToolStatus, string>> = {
  pending: 'Queued',
  failed: 'Failed',
  denied: 'Declined',
  skipped: 'Not run',
  interrupted: 'Stopped',
};

export function SubagentCard({ item, waiting }: { item: ToolItem; waiting: boolean }): VNode {
  const { subject, status, output, subagent, step } = item;
  const verb = step ? 'Prompt' : 'Subagent';
  const [open, setOpen] = useState(false);
  const running = status === 'running';
  const busy = !waiting && (running || status === 'streaming');
  return (
    <div class="tool subagent" data-status={status} role="group" aria-label={`${verb} ${subject}`} aria-busy={busy}>
      <StepCaption step={step} />
      <div class="line">
        <Icon name={busy ? 'loading' : 'agent'} />
        <span class="verb">{verb}</span>
        <SubagentLink sessionId={subagent} task={subject} />
        <span class="status">{waiting ? 'Waiting' : STATUS_LABELS[status]}</span>
        {output && !running && <Twistie open={open} label="Its report" onToggle={() => setOpen(!open)} />}
      </div>
      {running && output && (
        <p class="activity hint clipped">
          <Verbatim text={output.trimEnd().split('\n').at(-1) ?? ''} />
        </p>
      )}
      {open && (
        <div class="details">
          <Markdown text={output} />
        </div>
      )}
    </div>
  );
}

/** An exported page has no session to open. */
function SubagentLink({ sessionId, task }: { sessionId: string | undefined; task: string }): VNode {
  const { shell } = usePorts();
  const shown = useContext(Shown);
  const { error, run } = useAttempt();
  if (!sessionId || !shown || shown.sessionId === sessionId) {
    return (
      <span class="clipped" title={task}>
        <Verbatim text={task} />
      </span>
    );
  }
  return (
    <Button
      look="link"
      title={error?.message ?? `Open the subagent: ${task}`}
      onClick={() => run(() => shell.call('shell/showSession', { sessionId }))}
    >
      <Verbatim text={task} />
    </Button>
  );
}

/** Says on a card which subagent asks, if one does. */
export function Asker({ wait: { subagent } }: { wait: Wait }): VNode | null {
  if (!subagent) return null;
  return (
    <div class="line asker">
      <Icon name="agent" />
      <span>Subagent</span>
      <SubagentLink {...subagent} />
    </div>
  );
}

/** In place of the input: a subagent takes no prompts. */
export function SubagentBar({ parentId, state: { run: active } }: { parentId: string; state: SessionState }): VNode {
  const { client, shell } = usePorts();
  const { busy, error, run } = useAttempt();
  return (
    <>
      <Problem error={error} />
      <div class="actions">
        <Button icon="arrow-left" onClick={() => run(() => shell.call('shell/showSession', { sessionId: parentId }))}>
          Back to Its Parent
        </Button>
        {active && (
          <Button disabled={busy} onClick={() => run(() => client.call('run/cancel', { runId: active.id }))}>
            Stop
          </Button>
        )}
      </div>
    </>
  );
}
