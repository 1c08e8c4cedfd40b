// Off, Ask or Auto for each tool.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ToolInfo, ToolMode } from '../../protocol/methods/tools.ts';
import { Button, Verbatim } from './controls.tsx';
import { useCan, usePorts } from './ports.ts';
import { Problem } from './problem.tsx';
import { useAttempt } from './state.ts';
import { Subpage } from './subpage.tsx';

const MODES: [ToolMode, string][] = [
  ['off', 'Off'],
  ['ask', 'Ask'],
  ['auto', 'Auto'],
];
/** More than this get a filter. */
const FEW_TOOLS = 12;

interface Props {
  workspace: string | undefined;
  sessionId: string | undefined;
  onLeave: () => void;
}

export function ToolsPage({ workspace, sessionId, onLeave }: Props): VNode {
  const { client, shell } = usePorts();
  const [tools, setTools] = useState<ToolInfo[]>([]);
  const [filter, setFilter] = useState('');
  const opensConfig = useCan('shell/openConfig');
  const listing = useAttempt();
  const list = (): void =>
    listing.run(async () => setTools((await client.call('tool/list', { workspace, sessionId })).items));
  useEffect(() => {
    list();
    // The user may come back from editing config.
    addEventListener('focus', list);
    return () => removeEventListener('focus', list);
  }, [workspace, sessionId]);

  function save({ id }: ToolInfo, mode: ToolMode): Promise<unknown> {
    setTools((last) => last.map((tool) => (tool.id === id ? { ...tool, mode } : tool)));
    return client.call('tool/setMode', { workspace, sessionId, tool: id, mode }).finally(list);
  }

  const wanted = tools.filter(({ id, description }) =>
    `${id} ${description}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  return (
    <Subpage
      title="Tools"
      onLeave={onLeave}
      action={
        opensConfig && (
          <Button look="link" onClick={() => void shell.call('shell/openConfig', {})}>
            Open Config
          </Button>
        )
      }
    >
      <p class="hint">Saved to your config, for every session. Secrets and paths outside the workspace always ask.</p>
      {tools.length > FEW_TOOLS && (
        <input
          type="search"
          aria-label="Filter the tools"
          placeholder="Filter"
          value={filter}
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
      )}
      <Problem error={listing.error} />
      {[...Map.groupBy(wanted, ({ category }) => category)].map(([category, group]) => (
        <section key={category} aria-label={category}>
          <h2>{category}</h2>
          {group.map((tool) => (
            <ToolRow key={tool.id} tool={tool} save={(mode) => save(tool, mode)} />
          ))}
        </section>
      ))}
    </Subpage>
  );
}

function ToolRow({ tool, save }: { tool: ToolInfo; save: (mode: ToolMode) => Promise<unknown> }): VNode {
  const { error, run } = useAttempt();
  const { id, name, description, mode, modes, disabledBy } = tool;
  const isOffElsewhere = disabledBy && mode !== 'off' && !disabledBy.startsWith('tool_policy');
  return (
    <div class="tool-row">
      <div class="line">
        <span class="clipped code" title={id}>
          <Verbatim text={name} />
        </span>
        <span class="gap" />
        <div class="segments" role="radiogroup" aria-label={name}>
          {MODES.map(([each, word]) => (
            <label>
              <input
                type="radio"
                name={id}
                checked={each === mode}
                disabled={!modes.includes(each)}
                onChange={() => run(() => save(each))}
              />
              {word}
            </label>
          ))}
        </div>
      </div>
      <p class="hint clipped" title={description}>
        {isOffElsewhere ? `Off in this session, by ${disabledBy}.` : description}
      </p>
      <Problem error={error} />
    </div>
  );
}
