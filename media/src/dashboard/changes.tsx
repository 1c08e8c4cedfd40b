// What a session changed, and taking it back.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { hasCode } from '../../../protocol/errors.ts';
import type { Rewound } from '../../../protocol/items.ts';
import type { ChangedFile } from '../../../protocol/methods/changes.ts';
import { Button, Verbatim } from '../controls.tsx';
import { Counts, Diff } from '../diff.tsx';
import { usePorts } from '../ports.ts';
import { Message, Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { Dialog } from './dialog.tsx';
import { useLoaded } from '../load.ts';

const WHAT: [Rewound, string][] = [
  ['both', 'Files and conversation'],
  ['files', 'Files only'],
  ['conversation', 'Conversation only'],
];
const TAGS = { create: 'new', edit: undefined, delete: 'deleted' };

export interface SessionDialogProps {
  sessionId: string;
  onClose: () => void;
}

type File = Pick<ChangedFile, 'path' | 'added' | 'removed' | 'diff' | 'binary'> &
  Partial<Pick<ChangedFile, 'operation'>>;

export function FileDiffs({ files, ifNone }: { files: File[] | undefined; ifNone: string }): VNode {
  if (!files?.length) return <p class="hint">{files ? ifNone : 'Loading…'}</p>;
  return (
    <>
      {files.map(({ path, operation = 'edit', added, removed, diff, binary }) => (
        <section key={path} class="file-diff" aria-label={path}>
          <div class="line">
            <span class="clipped" title={path}>
              <Verbatim text={path} />
            </span>
            {(binary || TAGS[operation]) && <span class="tag">{TAGS[operation] ?? 'binary'}</span>}
            <Counts change={{ operation, added, removed }} />
          </div>
          {diff && <Diff diff={diff} />}
        </section>
      ))}
    </>
  );
}

export function Notes({ notes = [] }: { notes: string[] | undefined }): VNode {
  return (
    <>
      {notes.map((note) => (
        <Message level="warning">{note}</Message>
      ))}
    </>
  );
}

export function ChangesDialog({ sessionId, onClose }: SessionDialogProps): VNode {
  const { client } = usePorts();
  const { value, error } = useLoaded(() => client.call('session/changes', { sessionId, diffs: true }), [sessionId]);
  return (
    <Dialog title="Session Changes" look="wide" onClose={onClose}>
      <Notes notes={value?.uncovered} />
      {error ? <Problem error={error} /> : <FileDiffs files={value?.files} ifNone="This session changed no file." />}
    </Dialog>
  );
}

export function RewindDialog({
  sessionId,
  to,
  onPrompt,
  onClose,
}: SessionDialogProps & { to: string; onPrompt: (text: string) => void }): VNode {
  const { client } = usePorts();
  const [what, setWhat] = useState<Rewound>();
  const [staleness, setStaleness] = useState(0);
  const preview = useLoaded(
    () => client.call('session/previewRewind', { sessionId, to, what, diffs: true }),
    [sessionId, to, what, staleness],
  );
  const { busy, error, run } = useAttempt();
  const shown = preview.error || (what && what !== preview.value?.what) ? undefined : preview.value;

  async function rewind(): Promise<void> {
    try {
      const { prompt } = await client.call('session/rewind', { sessionId, to, what: shown?.what, token: shown?.token });
      if (prompt) onPrompt(prompt);
      onClose();
    } catch (cause) {
      if (hasCode(cause, 'stale')) setStaleness(staleness + 1);
      throw cause;
    }
  }

  return (
    <Dialog title="Rewind" look="wide" onClose={onClose}>
      <label>
        What goes back
        <select
          value={what ?? shown?.what ?? 'both'}
          onChange={({ currentTarget }) => setWhat(WHAT[currentTarget.selectedIndex]?.[0])}
        >
          {WHAT.map(([value, words]) => (
            <option value={value}>{words}</option>
          ))}
        </select>
      </label>
      <Notes
        notes={
          shown && [
            ...shown.conflicts.map(({ path, conflict }) => `Left alone: ${path}. ${conflict}`),
            ...shown.uncovered,
          ]
        }
      />
      {!preview.error && <FileDiffs files={shown?.files} ifNone="No file would change." />}
      <div class="stack foot">
        <Problem error={preview.error ?? error} />
        <div class="actions">
          <Button look="primary" disabled={busy || !shown} onClick={() => run(rewind)}>
            Rewind
          </Button>
          <Button onClick={onClose}>Cancel</Button>
        </div>
      </div>
    </Dialog>
  );
}
