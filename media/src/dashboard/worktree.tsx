// A worktree's changes, and then bringing them back or dropping them.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from '../controls.tsx';
import { usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { FileDiffs, Notes, type SessionDialogProps } from './changes.tsx';
import { Dialog } from './dialog.tsx';
import { useLoaded } from '../load.ts';
import { go } from './place.ts';

const TITLES = { compare: 'Compare with the Original', apply: 'Bring Changes Back', remove: 'Remove the Worktree' };

export function NotesDialog({ title, notes, onClose }: { title: string; notes: string[]; onClose: () => void }): VNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <Notes notes={notes} />
    </Dialog>
  );
}

export function WorktreeDialog({
  sessionId,
  action,
  onClose,
}: SessionDialogProps & { action: keyof typeof TITLES }): VNode {
  const { client } = usePorts();
  const compared = useLoaded(() => client.call('worktree/compare', { sessionId, diffs: true }), [sessionId]);
  const [notes, setNotes] = useState<string[]>();
  const { busy, error, run } = useAttempt();
  const remove = (force: boolean): Promise<void> => client.call('worktree/remove', { sessionId, force }).then(onClose);

  async function apply(): Promise<void> {
    const { run: review, leftOut } = await client.call('worktree/apply', { sessionId });
    if (review) go({ session: review.sessionId });
    if (leftOut.length > 0) setNotes(leftOut.map(({ path, reason }) => `Left out ${path}: ${reason}.`));
    else if (review) onClose();
    else setNotes(['There is nothing to bring back.']);
  }

  if (notes) return <NotesDialog title={TITLES[action]} notes={notes} onClose={onClose} />;
  return (
    <Dialog title={TITLES[action]} look="wide" onClose={onClose}>
      {!compared.error && <FileDiffs files={compared.value?.files} ifNone="The two have the same files." />}
      <div class="stack foot">
        {error?.code === 'unmerged' ? (
          <div class="card" role="alert">
            <p>This worktree has changes that were not brought back.</p>
            <Button onClick={() => run(() => remove(true))}>Remove, and Lose Them</Button>
          </div>
        ) : (
          <Problem error={error ?? compared.error} />
        )}
        {action !== 'compare' && (
          <div class="actions">
            <Button
              look="primary"
              disabled={busy}
              onClick={() => run(action === 'apply' ? apply : () => remove(false))}
            >
              {action === 'apply' ? 'Review the Changes' : 'Remove'}
            </Button>
            <Button onClick={onClose}>Cancel</Button>
          </div>
        )}
      </div>
    </Dialog>
  );
}
