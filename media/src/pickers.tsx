// What the user chooses for a session, before its first prompt or in mid-run.
import type { VNode } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import type { Result } from '../../protocol/methods.ts';
import { MODES } from '../../protocol/modes.ts';
import type { Pins, Session } from '../../protocol/resources.ts';
import type { Choices } from '../../protocol/shell.ts';
import { MenuPicker, type Choice } from './menu-picker.tsx';
import { usePorts } from './ports.ts';
import { Shown } from './shown.ts';

const EFFORTS: Choice<Pins['reasoningEffort']>[] = [
  { value: undefined, name: 'Default', meaning: 'As config or the model has it' },
  { value: 'none', name: 'None' },
  { value: 'minimal', name: 'Minimal' },
  { value: 'low', name: 'Low' },
  { value: 'medium', name: 'Medium' },
  { value: 'high', name: 'High' },
  { value: 'xhigh', name: 'Extra high' },
  { value: 'max', name: 'Maximum' },
];

export interface PickerProps {
  /** What was chosen before there was a session. */
  early: Choices | undefined;
  /** Once it has loaded. */
  session: Session | undefined;
  onAct: (work: () => Promise<unknown>) => void;
}

function useChoices({ early = {}, onAct }: PickerProps): [early: Choices, choose: (choices: Choices) => void] {
  const { shell } = usePorts();
  return [early, (choices) => onAct(() => shell.call('shell/choose', choices))];
}

export function ModePicker(props: PickerProps): VNode {
  const [early, choose] = useChoices(props);
  const current = props.session?.mode ?? early.mode ?? 'ask';
  return <MenuPicker label="Mode" choices={MODES} current={current} onPick={(mode) => choose({ mode })} />;
}

interface Listed {
  agents?: Result<'agent/list'>;
  workflows?: Result<'workflow/list'>;
}

/** Files come and go unannounced, so the list is asked for again whenever it is about to matter. */
function useListed(session: Session | undefined): [Listed, refresh: () => void] {
  const { client } = usePorts();
  const workspace = useContext(Shown)?.workspace;
  const folder = session?.workspace ?? workspace;
  const [listed, setListed] = useState<Listed>({});
  const [asked, setAsked] = useState(0);
  const refresh = (): void => setAsked((count) => count + 1);
  useEffect(() => {
    let isCurrent = true;
    const where = { workspace: folder };
    // A mistake in config is for the prompt to report.
    void Promise.all([
      client.call('agent/list', where).catch(() => undefined),
      client.call('workflow/list', where).catch(() => undefined),
    ]).then(
      ([agents, workflows]) =>
        isCurrent && setListed((last) => ({ agents: agents ?? last.agents, workflows: workflows ?? last.workflows })),
    );
    return () => void (isCurrent = false);
  }, [client, folder, session?.revision, asked]);
  useEffect(() => {
    window.addEventListener('focus', refresh);
    return () => window.removeEventListener('focus', refresh);
  }, []);
  return [listed, refresh];
}

/** What takes the session's prompts: an agent, or a workflow. */
interface Target {
  agent?: string | null;
  workflow?: string;
}

export function AgentPicker(props: PickerProps): VNode | null {
  const { session } = props;
  const [early, choose] = useChoices(props);
  const [{ agents, workflows }, refresh] = useListed(session);
  const chosen = session ? (session.agent ?? (session.noAgent || session.model ? null : undefined)) : early.agent;
  const workflow = (session ?? early).workflow ?? undefined;
  const wanted: Target = workflow ? { workflow } : { agent: chosen === undefined ? (agents?.default ?? null) : chosen };

  const choices: Choice<Target>[] = [
    { value: { agent: null }, name: 'Cairn', meaning: 'The built-in coding agent' },
    ...(agents?.items ?? []).map((it) => ({ value: { agent: it.name }, ...wordsOf(it) })),
    ...(workflows?.items ?? []).map((it) => ({ value: { workflow: it.name }, ...wordsOf(it), tag: 'workflow' })),
  ];
  const listed = choices.find(({ value }) => value.agent === wanted.agent && value.workflow === wanted.workflow);
  if (!listed) {
    const meaning =
      (workflow ? workflows : agents) && `No file in .cairn/${workflow ? 'workflows' : 'agents'} defines it`;
    choices.push({ value: wanted, name: workflow ?? wanted.agent ?? '', meaning });
  }
  if (choices.length === 1) return null;

  function pick(target: Target): void {
    if (target.workflow) return choose({ workflow: target.workflow });
    // Choosing again an agent that a program gave to the session would look for a file.
    const change = { ...(target.agent !== chosen && target), ...(workflow && { workflow: null }) };
    if (Object.keys(change).length > 0) choose(change);
  }
  return (
    <MenuPicker
      label={workflow ? 'Workflow' : 'Agent'}
      icon={workflow && 'run-all'}
      choices={choices}
      current={listed?.value ?? wanted}
      onOpen={refresh}
      onPick={pick}
    />
  );
}

function wordsOf(file: { name: string; description?: string; problem?: string }): Omit<Choice<Target>, 'value'> {
  return { name: file.name, meaning: file.problem ?? file.description };
}

export function EffortPicker(props: PickerProps): VNode {
  const [early, choose] = useChoices(props);
  const current = (props.session ?? early).pins?.reasoningEffort ?? undefined;
  return (
    <MenuPicker
      label="Reasoning effort"
      choices={EFFORTS}
      current={current}
      face={current ? undefined : 'Effort'}
      onPick={(effort) => choose({ pins: { reasoningEffort: effort ?? null } })}
    />
  );
}
