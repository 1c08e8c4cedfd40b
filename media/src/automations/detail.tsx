// One automation: what it does, its controls, and its occurrences.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Automation } from '../../../protocol/methods/automations.ts';
import { copy } from '../clipboard.ts';
import { Button } from '../controls.tsx';
import { useLoaded } from '../load.ts';
import { usePorts } from '../ports.ts';
import { Message, Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { nameOf, pathOf } from '../uris.ts';
import { Standing } from './marks.tsx';
import { Occurrences } from './occurrences.tsx';

interface Props {
  automation: Automation;
  changes: number;
  /** The occurrence to open. */
  sought: string | undefined;
  secret: string | undefined;
  onSaved: (saved: Automation & { secret?: string }) => void;
  onEdit: () => void;
}

export function AutomationDetail({ automation, changes, sought, secret, onSaved, onEdit }: Props): VNode {
  const { client } = usePorts();
  const { busy: disabled, error, run } = useAttempt();
  const { id: automationId, name, state, busy, task, workspace, problem, webhookPath, revision } = automation;
  const isLive = state !== 'archived';
  const act = (verb: 'run' | 'stop' | 'pause' | 'resume' | 'archive') => (): void =>
    run(() => client.call(`automation/${verb}`, { automationId }));
  const renew = (): void =>
    run(() =>
      client.call('automation/edit', { automationId, expectedRevision: revision, newSecret: true }).then(onSaved),
    );

  return (
    <>
      <header>
        <h2 dir="auto">{name}</h2>
        <p>{automation.sentence}</p>
        <Standing automation={automation} />
        <p class="hint task" dir="auto" title={pathOf(workspace)}>
          In {nameOf(workspace)}
          {task.agent && `, as ${task.agent}`}: {task.prompt ?? `the workflow ${task.workflow}`}
        </p>
      </header>
      {problem && <Message level="warning">{problem}</Message>}
      {isLive && (
        <div class="actions">
          <Button look={busy ? 'secondary' : 'primary'} disabled={disabled} onClick={act(busy ? 'stop' : 'run')}>
            {busy ? 'Stop' : 'Run Now'}
          </Button>
          {state !== 'finished' && (
            <Button disabled={disabled} onClick={act(state === 'paused' ? 'resume' : 'pause')}>
              {state === 'paused' ? 'Resume' : 'Pause'}
            </Button>
          )}
          <Button onClick={onEdit}>Edit</Button>
          <span class="gap" />
          <Confirmed name="Archive" warning="It ends for good. Its history stays." onConfirm={act('archive')} />
        </div>
      )}
      <Problem error={error} />
      {isLive && webhookPath && <Webhook path={webhookPath} secret={secret} onRenew={renew} />}
      <Occurrences {...{ automation, changes, sought }} />
    </>
  );
}

/** A webview has no `confirm`. The button that opens the question also closes it, so that the focus stays. */
function Confirmed({ name, warning, onConfirm }: { name: string; warning: string; onConfirm: () => void }): VNode {
  const [asks, setAsks] = useState(false);
  return (
    <>
      <Button look="link" expanded={asks} onClick={() => setAsks(!asks)}>
        {name}…
      </Button>
      {asks && (
        <div class="actions question">
          <p role="alert">{warning}</p>
          <Button
            look="primary"
            onClick={() => {
              setAsks(false);
              onConfirm();
            }}
          >
            {name}
          </Button>
          <Button onClick={() => setAsks(false)}>Cancel</Button>
        </div>
      )}
    </>
  );
}

function Webhook({ path, secret, onRenew }: { path: string; secret?: string; onRenew: () => void }): VNode {
  const { client } = usePorts();
  const { value: http } = useLoaded(() => client.call('http/status', {}), [client]);
  return (
    <section class="card" aria-label="Webhook">
      <Copyable name="URL" text={`${http?.url?.replace(/\/$/, '') ?? ''}${path}`} />
      {http && !http.url && (
        <Message level="warning">
          HTTP is off. Turn it on with <code>cairn serve</code>, and put the address that it prints before this path.
        </Message>
      )}
      {secret ? (
        <>
          <Copyable name="Secret" text={secret} />
          <p class="hint">
            Copy the secret now: it is not shown again. Send it as a bearer token, or sign the body with it.
          </p>
        </>
      ) : (
        <div class="actions">
          <Confirmed name="Replace the Secret" warning="The old secret stops working." onConfirm={onRenew} />
        </div>
      )}
    </section>
  );
}

function Copyable({ name, text }: { name: string; text: string }): VNode {
  const [copied, setCopied] = useState(false);
  const { error, run } = useAttempt();
  return (
    <div>
      <div class="line">
        <b>{name}</b>
        <Button
          look="quiet"
          icon={copied ? 'check' : 'copy'}
          label={`Copy the ${name}`}
          onClick={() => run(() => copy(text, setCopied))}
        />
      </div>
      <p class="code">{text}</p>
      <Problem error={error} />
    </div>
  );
}
