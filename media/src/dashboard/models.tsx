// The models that the host can reach: a picker for one prompt, and a page for the default.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ModelInfo } from '../../../protocol/methods/models.ts';
import { Button } from '../controls.tsx';
import { usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { Setup } from '../setup.tsx';
import { useAttempt } from '../state.ts';
import { shortCount } from '../text.ts';
import { Notes } from './changes.tsx';
import { Dialog, Form } from './dialog.tsx';
import { useLoaded } from '../load.ts';

function factsOf({ scripted, contextWindow, capabilities, price }: ModelInfo): string {
  return [
    scripted && 'scripted',
    contextWindow && `${shortCount(contextWindow)} tokens`,
    ...Object.entries(capabilities ?? {}).map(([name, has]) => has && name),
    price && `$${price.input} in, $${price.output} out per million`,
  ]
    .filter(Boolean)
    .join(' · ');
}

interface ListProps {
  workspace: string | undefined;
  current: string | undefined;
  /** What the current one is called. */
  tag: string;
  onPick: (model: string) => unknown;
}

/** One field both filters the list and takes an id that no provider lists. */
function ModelList({ workspace, current, tag, onPick }: ListProps): VNode {
  const { client } = usePorts();
  const [filter, setFilter] = useState('');
  const listed = useLoaded(() => client.call('model/list', { workspace }), [client, workspace]);
  const { error, run } = useAttempt();
  const { items = [], problems = [] } = listed.value ?? {};
  const typed = filter.trim();
  const words = typed.toLowerCase().split(/\s+/);
  const unlisted = [current, /^[^/\s]+\/\S+$/.test(typed) && typed].flatMap((id) =>
    id && !items.some((it) => it.id === id) ? { id, provider: id.split('/')[0] ?? '' } : [],
  );
  const all = new Map<string, ModelInfo>([...items, ...unlisted].map((it) => [it.id, it]));
  const matches = [...all.values()].filter(({ id }) => words.every((word) => id.toLowerCase().includes(word)));
  function pick(id: string | undefined): void {
    if (id) run(async () => onPick(id));
  }
  return (
    <>
      <Form onSubmit={() => pick(all.has(typed) ? typed : matches.length === 1 ? matches[0]?.id : undefined)}>
        <input
          type="search"
          aria-label="Filter the models"
          placeholder="Filter, or type provider/model"
          autofocus={matchMedia('(pointer: fine)').matches}
          autocapitalize="off"
          spellcheck={false}
          value={filter}
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
      </Form>
      <Problem error={error ?? listed.error} />
      <Notes notes={problems.map(({ provider, message }) => `${provider}: ${message}`)} />
      {!listed.value && !listed.error && <p class="hint">Asking the providers…</p>}
      {listed.value && matches.length === 0 && <p class="hint">No model {typed ? 'matches' : 'is set up'}.</p>}
      {[...Map.groupBy(matches, ({ provider }) => provider)].map(([provider, models]) => (
        <section key={provider} class="entries" aria-label={provider}>
          <h2>{provider}</h2>
          {models.map((it) => (
            <button
              key={it.id}
              type="button"
              class="entry two-lines"
              aria-current={it.id === current}
              onClick={() => pick(it.id)}
            >
              <span>
                {it.id.slice(provider.length + 1)} {it.id === current && <span class="tag">{tag}</span>}
              </span>
              <span class="hint">{factsOf(it)}</span>
            </button>
          ))}
        </section>
      ))}
    </>
  );
}

interface DialogProps extends Omit<ListProps, 'tag'> {
  title: string;
  onSetUp: () => void;
  onClose: () => void;
}

export function ModelDialog({ title, onPick, onSetUp, onClose, ...list }: DialogProps): VNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <ModelList {...list} tag="current" onPick={(model) => Promise.resolve(onPick(model)).then(onClose)} />
      <div class="actions">
        <Button icon="add" onClick={() => (onClose(), onSetUp())}>
          Set Up a Provider
        </Button>
      </div>
    </Dialog>
  );
}

export function ModelsPage({ workspace }: { workspace: string | undefined }): VNode {
  const { client } = usePorts();
  const [settingUp, setSettingUp] = useState(false);
  const [saved, setSaved] = useState<string>();
  const { value } = useLoaded(
    async () => ({ saved, ...(await client.call('model/current', { workspace })) }),
    [client, workspace, saved],
  );
  async function makeDefault(model: string): Promise<void> {
    await client.call('config/set', { key: 'model', value: model });
    setSaved(model);
  }
  const leave = (): void => setSettingUp(false);
  if (settingUp) return <Setup offersTour={false} onLeave={leave} onSaved={(model) => (setSaved(model), leave())} />;
  const isOverruled = value?.saved !== undefined && value.saved !== value.model;
  return (
    <main class="page-of" aria-label="Models">
      <div class="intro">
        <p class="hint">Pick the model that new sessions start with. It is saved to your config.</p>
        <Button icon="add" onClick={() => setSettingUp(true)}>
          Set Up a Provider
        </Button>
      </div>
      {isOverruled && (
        <Notes notes={[`${value.saved} is saved, but this project's own settings choose another model.`]} />
      )}
      <ModelList workspace={workspace} current={value?.model} tag="default" onPick={makeDefault} />
    </main>
  );
}
