// A project's core blocks and its archive, kept current.
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { ageOf } from '../../../protocol/age.ts';
import type { CoreBlock } from '../../../protocol/methods/blocks.ts';
import type { Memory } from '../../../protocol/methods/memory.ts';
import { readPages } from '../../../protocol/pages.ts';
import { watchMemory } from '../../../protocol/watch.ts';
import { Button, takeFocus, Verbatim } from '../controls.tsx';
import { usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { NoFolder } from '../welcome.tsx';
import { Notes } from './changes.tsx';
import { Form } from './dialog.tsx';
import { useChanges, useLoaded } from '../load.ts';

/** A session brings the memory of its agent too. */
interface Whose {
  workspace?: string;
  sessionId?: string;
}

export function MemoryPage({ workspace, sessionId }: Whose): VNode {
  const { client } = usePorts();
  const whose = sessionId ? { sessionId } : { workspace };
  const changes = useChanges((changed, signal) => watchMemory(client, changed, signal));
  const blocks = useLoaded(() => client.call('block/list', whose), [client, sessionId, changes]);
  if (!workspace) return <NoFolder offersTour={false} />;
  return (
    <main class="page-of" aria-label="Memory">
      <section class="stack" aria-label="Core blocks">
        <h2>Core blocks</h2>
        <p class="hint">The model sees these in every run. A change counts from the next one.</p>
        <Problem error={blocks.error} />
        {blocks.value?.items.map((block) => (
          <Block key={block.name} block={block} whose={whose} />
        ))}
      </section>
      <Archive whose={whose} changes={changes} />
    </main>
  );
}

function Block({ block, whose }: { block: CoreBlock; whose: Whose }): VNode {
  const { client } = usePorts();
  const { name, scope, description, tokens, size } = block;
  return (
    <Entry
      name={name}
      text={block}
      ifEmpty={description || 'Empty.'}
      save={(content, revision) => client.call('block/update', { ...whose, name, content, revision })}
    >
      <b class="clipped">{name}</b>
      {scope !== name && <span class="tag">{scope}</span>}
      <span class="hint">
        {tokens.toLocaleString()} of {size.toLocaleString()} tokens
      </span>
    </Entry>
  );
}

function Archive({ whose, changes }: { whose: Whose; changes: number }): VNode {
  const { client } = usePorts();
  const [typed, setTyped] = useState('');
  const [pages, setPages] = useState(1);
  const [adding, setAdding] = useState(false);
  const [warning, setWarning] = useState<string>();
  const query = typed.trim();
  const { value, error } = useLoaded<{ items: Memory[]; more?: boolean; warning?: string }>(
    () =>
      query
        ? client.call('memory/search', { ...whose, query, k: 30 })
        : readPages(pages, (cursor) => client.call('memory/list', { ...whose, cursor, limit: 30 })),
    [client, whose.sessionId, query, pages, changes],
  );
  return (
    <section class="stack" aria-label="Archive">
      <h2>Archive</h2>
      <div class="line">
        <input
          type="search"
          aria-label="Search the archive"
          placeholder="Search"
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        />
        <Button icon="add" onClick={() => setAdding(true)}>
          Add
        </Button>
      </div>
      {adding && (
        <Editor
          name="New memory"
          from=""
          save={(content) => client.call('memory/add', { ...whose, content })}
          onDone={() => setAdding(false)}
        />
      )}
      <Problem error={error} />
      <Notes notes={[value?.warning ?? [], warning ?? []].flat()} />
      {value?.items.length === 0 && (
        <p class="hint">{query ? 'No memory matches.' : 'Nothing is archived for this project yet.'}</p>
      )}
      {value?.items.map((memory) => {
        const { id, time, source, origin, agent, expires } = memory;
        const facts = [
          ageOf(time),
          source ?? origin,
          agent,
          expires && `until ${new Date(expires).toLocaleDateString()}`,
        ];
        return (
          <Entry
            key={id}
            name="this memory"
            text={memory}
            save={(content, revision) => client.call('memory/update', { ...whose, id, content, revision })}
            forget={async () => setWarning((await client.call('memory/forget', { ...whose, id })).warning)}
          >
            <span class="hint clipped">{facts.filter(Boolean).join(' · ')}</span>
          </Entry>
        );
      })}
      {value?.more && (
        <Button look="link" onClick={() => setPages(pages + 1)}>
          Show older
        </Button>
      )}
    </section>
  );
}

interface EntryProps {
  name: string;
  text: { content: string; revision: number };
  ifEmpty?: string;
  save: (content: string, revision: number) => Promise<unknown>;
  forget?: () => Promise<unknown>;
  /** Its heading. */
  children: ComponentChildren;
}

function Entry({ name, text, ifEmpty, save, forget, children }: EntryProps): VNode {
  /** The text that the edit started from. */
  const [base, setBase] = useState<EntryProps['text']>();
  const [forgetting, setForgetting] = useState(false);
  const { busy, error, run } = useAttempt();
  const hasChanged = base !== undefined && base.revision !== text.revision;
  return (
    <div class="card" role="group" aria-label={name}>
      <div class="line">
        {children}
        <span class="gap" />
        <Button look="quiet" icon="edit" label={`Edit ${name}`} onClick={() => setBase(base ?? text)} />
        {forget && (
          <Button
            look="quiet"
            icon="trash"
            label={`Forget ${name}`}
            expanded={forgetting}
            onClick={() => setForgetting(!forgetting)}
          />
        )}
      </div>
      {hasChanged && (
        <Notes notes={['This changed while you were editing. It now reads as below, and saving replaces that.']} />
      )}
      {(!base || hasChanged) &&
        (text.content ? (
          <p class="plain" dir="auto">
            <Verbatim text={text.content} />
          </p>
        ) : (
          <p class="hint">{ifEmpty}</p>
        ))}
      {base && (
        <Editor
          name={name}
          from={base.content}
          save={(content) => save(content, text.revision)}
          onDone={() => setBase(undefined)}
        />
      )}
      {forget && forgetting && (
        <div class="actions">
          <Button disabled={busy} onClick={() => run(forget)}>
            Forget for Good
          </Button>
          <Button onClick={() => setForgetting(false)}>Keep</Button>
        </div>
      )}
      <Problem error={error} />
    </div>
  );
}

interface EditorProps {
  name: string;
  from: string;
  save: (content: string) => Promise<unknown>;
  onDone: () => void;
}

function Editor({ name, from, save, onDone }: EditorProps): VNode {
  const [draft, setDraft] = useState(from);
  const { busy, error, run } = useAttempt();
  return (
    <Form onSubmit={() => run(() => save(draft).then(onDone))}>
      <textarea
        ref={takeFocus}
        aria-label={name}
        rows={4}
        dir="auto"
        value={draft}
        onInput={({ currentTarget }) => setDraft(currentTarget.value)}
      />
      <Problem error={error} />
      <div class="actions">
        <Button look="primary" disabled={busy}>
          Save
        </Button>
        <Button onClick={onDone}>Cancel</Button>
      </div>
    </Form>
  );
}
