// A workflow waits for an event, which a program usually sends.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Wait } from '../../../protocol/resources.ts';
import { copy } from '../clipboard.ts';
import { Button, Verbatim } from '../controls.tsx';
import { useAnswering } from './answer.ts';
import { Card, Field, Refusal } from './card.tsx';

export function EventCard({ wait, event }: { wait: Wait; event: string }): VNode {
  const answering = useAnswering(wait);
  const { answer, draft, busy } = answering;
  const [copied, setCopied] = useState(false);
  const command = `cairn workflow send ${oneWord(event)}`;
  const send = (): void => answer([wait], { decision: 'approve', text: draft.text?.trim() ? draft.text : 'null' });

  return (
    <Card icon="symbol-event" title={`Waiting for the event "${event}"`}>
      <p class="hint">Send it with this command in the project's folder, or by hand.</p>
      <div class="copyable">
        <pre class="command">
          <Verbatim text={command} />
        </pre>
        <Button
          look="quiet"
          icon={copied ? 'check' : 'copy'}
          label="Copy the Command"
          onClick={() => void copy(command, setCopied)}
        />
      </div>
      <Field
        label="Its data"
        placeholder="Any data, as JSON or text"
        asked={false}
        answering={answering}
        onEnter={send}
      />
      <div class="actions">
        <Button look="primary" disabled={busy} onClick={send}>
          Send the Event
        </Button>
      </div>
      <Refusal answering={answering} />
    </Card>
  );
}

/** The name comes from a file, and the command goes into a shell. */
function oneWord(text: string): string {
  return /^\w[\w.:/-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
