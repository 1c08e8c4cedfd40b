// What it runs: a prompt with its agent, or a workflow with its params.
import type { VNode } from 'preact';
import type { WorkflowEntry, WorkflowParam } from '../../../protocol/methods/workflows.ts';
import { useLoaded } from '../load.ts';
import { usePorts } from '../ports.ts';
import { Message, Problem } from '../problem.tsx';
import { textOf } from './draft.ts';
import { Control, Field, useDraft } from './fields.tsx';

/** The host gives a workflow these itself. */
const GIVEN = new Set(['event', 'events']);

export function TaskFields({ workspace, workflows }: { workspace: string; workflows?: WorkflowEntry[] }): VNode {
  const [{ runs }] = useDraft();
  return (
    <>
      <Field
        name="runs"
        label="Task"
        options={[
          ['prompt', 'A prompt'],
          ['workflow', 'A workflow'],
        ]}
      />
      {runs === 'prompt' ? <PromptFields workspace={workspace} /> : <WorkflowFields workflows={workflows} />}
    </>
  );
}

function PromptFields({ workspace }: { workspace: string }): VNode {
  const { client } = usePorts();
  const [{ agent }] = useDraft();
  const { value, error } = useLoaded(() => client.call('agent/list', { workspace }), [client, workspace]);
  const agents = value?.items ?? [];
  const chosen = agents.find(({ name }) => name === agent);
  return (
    <>
      <Field
        name="prompt"
        label="Prompt"
        type="lines"
        required
        maxLength={100_000}
        hint="Say when you want to be told. Otherwise the result is kept quietly."
      />
      {(agents.length > 0 || agent) && (
        <Field
          name="agent"
          label="Agent"
          options={[['', 'The default'], ...agents.map(({ name }) => [name, name] as const)]}
          hint={chosen?.problem ?? chosen?.description}
        />
      )}
      <Problem error={error} />
    </>
  );
}

function WorkflowFields({ workflows }: { workflows?: WorkflowEntry[] }): VNode {
  const [{ workflow }, change] = useDraft();
  const chosen = workflows?.find(({ name }) => name === workflow);
  return (
    <>
      <Control
        label="Workflow"
        required
        options={[['', 'Choose one'], ...(workflows ?? []).map(({ name }) => [name, name] as const)]}
        hint={
          workflows?.length === 0 ? 'This project has none. They are files in .cairn/workflows.' : chosen?.description
        }
        value={workflow}
        onValue={(name) => change({ workflow: name, params: {} })}
      />
      {chosen?.problem && <Message level="warning">{chosen.problem}</Message>}
      {chosen?.params.map((param) => !GIVEN.has(param.name) && <Param key={param.name} param={param} />)}
    </>
  );
}

function Param({ param }: { param: WorkflowParam }): VNode {
  const [{ params }, change] = useDraft();
  const { name, type, description, default: usual, secret } = param;
  const values = (param.enum ?? (type === 'boolean' ? [true, false] : undefined))?.map(String);
  const fallback = usual === undefined ? undefined : secret ? 'The default' : `The default: ${textOf(usual)}`;
  const isNumber = type === 'number' || type === 'integer';
  return (
    <Control
      label={name}
      hint={[description, (type === 'array' || type === 'object') && `An ${type} in JSON`].filter(Boolean).join(' · ')}
      type={secret ? 'password' : isNumber ? 'number' : 'text'}
      step={type === 'number' ? 'any' : undefined}
      options={values && [['', fallback ?? 'Choose one'], ...values.map((it) => [it, it] as const)]}
      placeholder={fallback}
      required={usual === undefined}
      value={Object.hasOwn(params, name) ? (params[name] ?? '') : ''}
      onValue={(value) => change({ params: { ...params, [name]: value } })}
    />
  );
}
