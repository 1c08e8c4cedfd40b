// Creating and editing.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { CairnError, hasCode } from '../../../protocol/errors.ts';
import type { Automation, Definition } from '../../../protocol/methods/automations.ts';
import { randomId } from '../../../protocol/random-id.ts';
import { Button } from '../controls.tsx';
import { useLoaded } from '../load.ts';
import { usePorts } from '../ports.ts';
import { Message, Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { nameOf, pathOf } from '../uris.ts';
import { changesIn, definitionOf, draftOf, type Draft } from './draft.ts';
import { Control, Editing, Field } from './fields.tsx';
import { TaskFields } from './task-fields.tsx';
import { TriggerFields } from './trigger-fields.tsx';

const FIELD_NAMES: Record<string, string> = {
  timeZone: 'time zone',
  timeoutSeconds: 'time limit',
  mailTo: 'recipients',
};

interface Props {
  /** Absent for a new one. */
  automation: Automation | undefined;
  folders: string[];
  onSaved: (saved: Automation & { secret?: string }) => void;
  onCancel: () => void;
}

export function AutomationForm({ automation, folders, onSaved, onCancel }: Props): VNode {
  const { client } = usePorts();
  const [requestId] = useState(randomId);
  const [opened, setOpened] = useState(automation);
  /** The revision that a refused save found. */
  const [newer, setNewer] = useState<Automation>();
  const [draft, setDraft] = useState(() => draftOf(automation));
  const [folder, setFolder] = useState(automation?.workspace ?? folders[0]);
  const workspace = folder ?? folders[0] ?? '';
  const { busy, error, run } = useAttempt();
  const workflows = useLoaded(
    async () => (draft.runs === 'workflow' ? (await client.call('workflow/list', { workspace })).items : undefined),
    [client, workspace, draft.runs],
  );
  const defined = (it: Draft): Definition | undefined =>
    definitionOf(it, workflows.value?.find(({ name }) => name === it.workflow)?.params ?? []);
  const changesTo = (next: Draft): Partial<Definition> => changesIn(defined(next), defined(draftOf(opened)));

  async function save(): Promise<void> {
    const definition = defined(draft);
    if (!definition) throw new CairnError('invalid_trigger', 'Complete the trigger first.');
    if (!opened) return onSaved(await client.call('automation/create', { ...definition, workspace, requestId }));
    const { id: automationId, revision: expectedRevision } = newer ?? opened;
    try {
      onSaved(await client.call('automation/edit', { ...changesTo(draft), automationId, expectedRevision }));
    } catch (cause) {
      if (!hasCode(cause, 'stale')) throw cause;
      setNewer(await client.call('automation/get', { automationId }));
    }
  }

  function startFrom(latest: Automation): void {
    setOpened(latest);
    setDraft(draftOf(latest));
    setNewer(undefined);
  }

  if (!workspace) return <Message level="info">Choose a project first.</Message>;
  const theirs = Object.keys(newer ? changesTo(draftOf(newer)) : {}).map((key) => FIELD_NAMES[key] ?? key);
  const title = opened ? 'Edit Automation' : 'New Automation';
  const places = [...new Set([...folders, workspace])];
  const isAmbiguous = new Set(places.map(nameOf)).size < places.length;
  return (
    <Editing value={[draft, (fields) => setDraft((last) => ({ ...last, ...fields }))]}>
      <form
        aria-label={title}
        // The browser can point out only a field that is in view.
        onInvalidCapture={({ target }) =>
          target instanceof Element && target.closest('details')?.setAttribute('open', '')
        }
        onSubmit={(event) => {
          event.preventDefault();
          if (!busy) run(save);
        }}
      >
        <h2>{title}</h2>
        <Field name="name" label="Name" required maxLength={100} />
        {!opened && places.length > 1 && (
          <Control
            label="Project"
            options={places.map((uri) => [uri, isAmbiguous ? pathOf(uri) : nameOf(uri)])}
            value={workspace}
            onValue={setFolder}
          />
        )}
        <TaskFields workspace={workspace} workflows={workflows.value} />
        <Problem error={workflows.error} />
        <TriggerFields />
        <RunOptions />
        {newer && (
          <Message level="warning" role="alert">
            Nothing was saved: it was edited elsewhere meanwhile{theirs.length > 0 && ` (${theirs.join(', ')})`}. Your
            input is still here. Save again to put the fields that you changed over that version.
          </Message>
        )}
        <Problem error={error} />
        <div class="actions">
          <Button look="primary" disabled={busy}>
            {opened ? 'Save' : 'Create'}
          </Button>
          {newer && <Button onClick={() => startFrom(newer)}>Discard Mine</Button>}
          <Button onClick={onCancel}>Cancel</Button>
        </div>
      </form>
    </Editing>
  );
}

function RunOptions(): VNode {
  return (
    <>
      <div class="pair">
        <Field
          name="approval"
          label="Approval"
          options={[
            ['ask', 'Wait and ask me'],
            ['auto', 'Approve by itself'],
          ]}
          hint="After an outside event, only edits are ever approved by themselves."
        />
        <Field
          name="edits"
          label="Edits"
          options={[
            ['worktree', 'In a worktree, for my review'],
            ['in_place', 'In place'],
            ['none', 'None'],
          ]}
          hint="Outside a git repository, edits are made in place."
        />
      </div>
      <details>
        <summary>More options</summary>
        <div class="pair">
          <Field
            name="context"
            label="Context"
            options={[
              ['independent', 'A new session each time'],
              ['growing', 'One session that grows'],
            ]}
          />
          <Field name="model" label="Model" placeholder="The default, or provider/model" maxLength={500} />
          <Field name="retries" label="Retries after a failure" type="number" min={0} max={10} required />
          <Field
            name="minutes"
            label="Minutes for each try"
            type="number"
            min={0.01}
            max={33_333}
            step="any"
            required
          />
          <Field
            name="mailTo"
            label="Mail each result to"
            hint="Addresses that mail.recipients in your config allows"
          />
        </div>
      </details>
    </>
  );
}
