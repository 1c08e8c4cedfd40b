// The entry for a session that was exported as HTML: the panel's transcript, with no host or editor behind it.
import { Fragment, render, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Client } from '../../../protocol/client.ts';
import { CairnError } from '../../../protocol/errors.ts';
import type { ExportedPage } from '../../../protocol/exported-page.ts';
import type { Attachment } from '../../../protocol/resources.ts';
import '../../styles/index.css';
import '../../styles/browser.css';
import { Button, Verbatim } from '../controls.tsx';
import { Ports } from '../ports.ts';
import { Row } from '../transcript/row.tsx';
import { isByModel } from '../workflows/model.ts';
import './page.css';

const page: ExportedPage = JSON.parse(document.getElementById('session')?.textContent ?? '');

const refuse = (): Promise<never> =>
  Promise.reject(new CairnError('host_unavailable', 'This is an exported page. It has no editor to do that in.'));

function request(method: string, params: { attachmentId?: string }): Promise<unknown> {
  const data = method === 'attachment/read' ? page.attachments[params.attachmentId ?? ''] : undefined;
  return data === undefined ? refuse() : Promise.resolve({ data });
}

const ports: Ports = {
  client: new Client(() => Promise.resolve({ request, closed: new Promise<void>(() => {}), close() {} })),
  shell: { call: refuse, on: () => () => {}, lacks: new Set(['shell/download', 'shell/openFile', 'shell/showMemory']) },
  storage: { load: () => undefined, save() {}, loadFiles: () => Promise.resolve([]), saveFiles() {} },
};

/** As plain bytes, so that the browser never opens it as a page. */
function save({ id, name }: Attachment): void {
  const href = `data:application/octet-stream;base64,${page.attachments[id]}`;
  Object.assign(document.createElement('a'), { href, download: name }).click();
}

function Page({ title, summary, entries }: ExportedPage): VNode {
  const [expanded, setExpanded] = useState(false);
  const files = entries.flatMap(({ item }) => ('attachments' in item ? (item.attachments ?? []) : []));
  const time = entries[0]?.item.time;
  const models = new Set(entries.flatMap(({ item }) => (item.kind === 'reply' && isByModel(item) ? item.model : [])));
  function toggleAll(): void {
    for (const button of document.querySelectorAll<HTMLElement>(`.items [aria-expanded="${expanded}"]`)) button.click();
    setExpanded(!expanded);
  }
  return (
    <main>
      <header>
        <h1 dir="auto">{title}</h1>
        <p class="hint">{[time && new Date(time).toLocaleString(), ...models].filter(Boolean).join(' · ')}</p>
        {summary && <p class="plain">{summary}</p>}
        <Button look="link" onClick={toggleAll}>
          {expanded ? 'Collapse all' : 'Expand all'}
        </Button>
      </header>
      <div class="items" role="log" aria-label="Conversation">
        {entries.map(({ item, system }) => (
          <Fragment key={item.id}>
            {system && <p class="hint plain">System prompt: {system}</p>}
            <Row item={item.kind === 'memory' ? { ...item, undoable: false } : item} waiting={false} />
          </Fragment>
        ))}
      </div>
      {files.length > 0 && (
        <footer>
          <span class="hint">Save an attachment:</span>
          {files.map((file) => (
            <Button look="link" onClick={() => save(file)}>
              <Verbatim text={file.name} />
            </Button>
          ))}
        </footer>
      )}
    </main>
  );
}

render(
  <Ports value={ports}>
    <Page {...page} />
  </Ports>,
  document.body.appendChild(document.createElement('div')),
);
document.getElementById('text')?.remove();
