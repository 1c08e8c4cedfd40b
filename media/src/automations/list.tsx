import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { readPages } from '../../../protocol/pages.ts';
import type { AutomationsRoute } from '../../../protocol/shell.ts';
import { Button, Icon } from '../controls.tsx';
import { useLoaded } from '../load.ts';
import { usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { nameOf } from '../uris.ts';
import { Standing } from './marks.tsx';

interface Props {
  changes: number;
  onRoute: (route: AutomationsRoute) => void;
}

export function AutomationList({ changes, onRoute }: Props): VNode {
  const { client } = usePorts();
  const [archived, setArchived] = useState(false);
  const [pages, setPages] = useState(1);
  // The host limits how many are not archived, and news must not hide on a later page.
  const { value, error } = useLoaded(
    () => readPages(archived ? pages : Infinity, (cursor) => client.call('automation/list', { archived, cursor })),
    [client, archived, pages, changes],
  );
  return (
    <>
      <div class="actions">
        <Button look="primary" icon="add" onClick={() => onRoute({ form: 'new' })}>
          New Automation
        </Button>
        <span class="gap" />
        <Button look="link" onClick={() => setArchived(!archived)}>
          {archived ? 'Show Current' : 'Show Archived'}
        </Button>
      </div>
      <Problem error={error} />
      {value?.items.length === 0 && (
        <p class="hint">
          {archived
            ? 'None is archived.'
            : 'No automations yet. One runs a prompt or a workflow on a schedule or at an event, and speaks up only when it needs you.'}
        </p>
      )}
      <ul class="rows" aria-label="Automations">
        {value?.items.map((it) => (
          <li key={it.id}>
            <button type="button" class="summary" onClick={() => onRoute({ automation: it.id })}>
              <span class="line">
                <b class="clipped" dir="auto">
                  {it.name}
                </b>
                <span class="hint clipped folder">{nameOf(it.workspace)}</span>
                <span class="gap" />
                {it.unseen > 0 && <span class="count">{it.unseen} unseen</span>}
              </span>
              <span class="hint">{it.sentence}</span>
              <Standing automation={it} />
              {it.problem && (
                <span class="trouble">
                  <Icon name="warning" /> {it.problem}
                </span>
              )}
            </button>
          </li>
        ))}
      </ul>
      {value?.more && (
        <Button look="link" onClick={() => setPages(pages + 1)}>
          Show older
        </Button>
      )}
    </>
  );
}
