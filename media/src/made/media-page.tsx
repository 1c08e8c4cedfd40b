// All the pictures, sounds and videos that a session's tools made, the newest first.
import type { VNode } from 'preact';
import type { SessionState } from '../../../protocol/items.ts';
import { useLoaded } from '../load.ts';
import { usePorts } from '../ports.ts';
import { Message, Problem } from '../problem.tsx';
import { Subpage } from '../subpage.tsx';
import { Figure } from './figure.tsx';

export function MediaPage({ state, onLeave }: { state: SessionState | undefined; onLeave: () => void }): VNode {
  const { client } = usePorts();
  const sessionId = state?.session.id;
  const { value, error } = useLoaded(
    async () => (sessionId ? (await client.call('media/files', { sessionId })).items : []),
    [client, sessionId, state?.run?.id],
  );
  return (
    <Subpage title="Media" onLeave={onLeave}>
      <Problem error={error} />
      {value?.length === 0 && <Message level="info">This session has made no picture, sound or video.</Message>}
      {value?.toReversed().map((file) => (
        <Figure key={`${file.itemId} ${file.id}`} file={file}>
          <p class="hint">
            {[file.tool, file.target, new Date(file.time).toLocaleString()].filter(Boolean).join(' · ')}
          </p>
          {file.prompt && (
            <p class="plain" dir="auto">
              {file.prompt}
            </p>
          )}
        </Figure>
      ))}
    </Subpage>
  );
}
