// Choosing the project of a new session, and keeping an old one in order.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { CairnError } from '../../../protocol/errors.ts';
import type { Params } from '../../../protocol/methods.ts';
import type { Session } from '../../../protocol/resources.ts';
import { Button } from '../controls.tsx';
import { usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { nameOf, pathOf, uriOf } from '../uris.ts';
import { Dialog, Form } from './dialog.tsx';
import { go, type Place } from './place.ts';

export function ProjectDialog({
  projects,
  page,
  onClose,
}: {
  projects: string[];
  page: Place['page'];
  onClose: () => void;
}): VNode {
  const { client } = usePorts();
  const [path, setPath] = useState('');
  const { busy, error, run } = useAttempt();
  async function open(project: string): Promise<void> {
    if (!project.startsWith('file:///'))
      throw new CairnError('invalid_params', 'Give the whole path, such as /home/me/shop or C:\\work\\shop.');
    // It fails for a folder that is not there.
    await client.call('session/list', { workspace: project, limit: 1 });
    go({ project, page });
    onClose();
  }
  return (
    <Dialog title="Pick a Project" onClose={onClose}>
      <div class="entries">
        {projects.map((uri) => (
          <button key={uri} type="button" class="entry two-lines" onClick={() => run(() => open(uri))}>
            {nameOf(uri)}
            <span class="hint">{pathOf(uri)}</span>
          </button>
        ))}
      </div>
      <Form onSubmit={() => run(() => open(uriOf(path.trim())))}>
        <label>
          A folder on the host's machine
          <input
            required
            autocapitalize="off"
            spellcheck={false}
            value={path}
            onInput={({ currentTarget }) => setPath(currentTarget.value)}
          />
        </label>
        <Problem error={error} />
        <div class="actions">
          <Button look="primary" disabled={busy}>
            Open
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}

export function SessionDialog({ session, onClose }: { session: Session; onClose: () => void }): VNode {
  const { client } = usePorts();
  const { id: sessionId, pinned, archived } = session;
  const [title, setTitle] = useState(session.title);
  const [deleting, setDeleting] = useState(false);
  const { busy, error, run } = useAttempt();
  const update = (fields: Omit<Params<'session/update'>, 'sessionId'>): void =>
    run(() => client.call('session/update', { sessionId, ...fields }).then(onClose));
  return (
    <Dialog title="Session Settings" onClose={onClose}>
      <Form onSubmit={() => update({ title })}>
        <label>
          Title
          <input
            required
            maxLength={200}
            dir="auto"
            value={title}
            onInput={({ currentTarget }) => setTitle(currentTarget.value)}
          />
        </label>
        <div class="actions">
          <Button look="primary" disabled={busy}>
            Rename
          </Button>
          <Button onClick={() => update({ pinned: !pinned })}>{pinned ? 'Unpin' : 'Pin'}</Button>
          <Button onClick={() => update({ archived: !archived })}>{archived ? 'Restore' : 'Archive'}</Button>
          <Button expanded={deleting} onClick={() => setDeleting(!deleting)}>
            Delete…
          </Button>
        </div>
      </Form>
      {deleting && (
        <div class="card">
          <p>This stops the session, and deletes its conversation and its share links. The project's files stay.</p>
          <div class="actions">
            <Button
              disabled={busy}
              onClick={() => run(() => client.call('session/delete', { sessionId }).then(onClose))}
            >
              Delete for Good
            </Button>
          </div>
        </div>
      )}
      <Problem error={error} />
    </Dialog>
  );
}
