import { stringify } from 'yaml';

export const sh = (id, command, more) => ({ id, tool: 'local:shell/run_command', with: { command }, ...more });

/** Starts a workflow, given as data or as YAML. By default everything is approved. */
export async function startFlow(lab, workflow, options, client = lab.connect()) {
  const source = typeof workflow === 'string' ? workflow : stringify(workflow);
  const started = await client.call('workflow/run', { workspace: lab.workspace, source, approveAll: true, ...options });
  return flowOf(client, started);
}

export function flowOf(client, { sessionId, runId }) {
  const stop = () => client.call('run/wait', { runId });
  const trace = () => client.call('workflow/get', { runId });
  return {
    client,
    sessionId,
    runId,
    stop,
    trace,
    statuses: async () => Object.fromEntries((await trace()).steps.map(({ id, status }) => [id, status])),
    evidence: () => client.call('workflow/evidence', { runId }),
    answer: (wait, decision, more) => client.call('wait/answer', { waitId: wait.id, decision, ...more }).then(stop),
    replay: async (step, more) => flowOf(client, await client.call('workflow/replay', { runId, step, ...more })),
  };
}

export const runFlow = async (...given) => (await startFlow(...given)).stop();
