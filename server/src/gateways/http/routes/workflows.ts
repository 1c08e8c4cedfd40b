import { MAX_MESSAGE_BYTES } from '../../../../../protocol/message-size.ts';
import { methods } from '../../../../../protocol/methods.ts';
import { WorkflowTrace } from '../../../../../protocol/methods/workflows.ts';
import { parse } from '../body.ts';
import { methodRoute, type Params } from '../method-route.ts';
import type { Route, Visit } from '../route.ts';

const ONE = '/v1/workflow/:runId';
const STARTS =
  'It answers once the run waits or ends, or at once with `Prefer: respond-async`. Until the end, the status is 202.';

async function traceOf(runId: string, { client, context, signal }: Visit): Promise<Response> {
  if (!/\brespond-async\b/i.test(context.req.header('prefer') ?? '')) await client.call('run/wait', { runId }, signal);
  const trace = await client.call('workflow/get', { runId }, signal);
  const status = trace.status === 'ended' ? 200 : 202;
  return Response.json(trace, { status, headers: { Location: `/v1/workflow/${runId}` } });
}

async function run(params: Params, visit: Visit): Promise<Response> {
  const usual = params['sessionId'] ? {} : { workspace: visit.host.workspace() };
  const given = parse('the body', methods['workflow/run'].params, { ...usual, ...params });
  return traceOf((await visit.client.call('workflow/run', given, visit.signal)).runId, visit);
}

async function list(params: Params, { client, host, signal }: Visit): Promise<Response> {
  const where = parse('the query', methods['workflow/list'].params, { workspace: host.workspace(), ...params });
  return Response.json(await client.call('workflow/list', where, signal));
}

export const workflowRoutes: Route[] = [
  methodRoute('GET', '/v1/workflows', 'workflow/list', { omit: ['sessionId'], handle: list }),
  methodRoute('GET', '/v1/workflow', 'workflow/runs'),
  methodRoute('POST', '/v1/workflow/run', 'workflow/run', {
    summary: `Runs a workflow, by its \`name\` or its \`source\`. ${STARTS}`,
    maxBytes: MAX_MESSAGE_BYTES,
    result: WorkflowTrace,
    handle: run,
  }),
  methodRoute('POST', '/v1/workflow/events/:event', 'workflow/send', { maxBytes: 2 * 1024 * 1024 }),
  methodRoute('GET', ONE, 'workflow/get'),
  methodRoute('GET', `${ONE}/evidence`, 'workflow/evidence'),
  methodRoute('POST', `${ONE}/replay/:step`, 'workflow/replay', {
    summary: `Runs it again from a step, as a new run. ${STARTS}`,
    maxBytes: MAX_MESSAGE_BYTES,
    result: WorkflowTrace,
    respond: ({ runId }, visit) => traceOf(runId, visit),
  }),
];
