import { CairnError } from '../../../../protocol/errors.ts';
import type { Params, Result } from '../../../../protocol/methods.ts';
import type { StepEvidence, workflowMethods, WorkflowTrace } from '../../../../protocol/methods/workflows.ts';
import type { Need } from '../../agent/feature.ts';
import { needOf } from '../../api/attach.ts';
import { requireScope } from '../../api/dispatch.ts';
import { checkFolder, locate, workspaceOf } from '../../api/folders.ts';
import type { Handlers, Request } from '../../api/handler.ts';
import { pageOf } from '../../api/paging.ts';
import { lenderOf, restrictionsOf, startRun, type StartOptions } from '../../api/runs.ts';
import type { Details } from '../../ledger/sessions.ts';
import { describeStop } from '../../view/resources.ts';
import { listWorkflows, sourceOf, workflowNamed } from './catalogue.ts';
import { isShallow } from './params.ts';
import { progressOf } from './progress.ts';
import { readWorkflow } from './read.ts';
import type { Records } from './records.ts';
import { reusedFor } from './reuse.ts';
import { check, checked, leadOf, type Start, type Text } from './starting.ts';
import type { Surroundings } from './surroundings.ts';
import { timeOf } from './trace.ts';
import { flatten, outlineOf } from './workflow.ts';

const UNNAMED = 'workflow.yaml';
const MAX_EVENT_CHARACTERS = 1024 * 1024;
const MAX_UNREAD_EVENTS = 1000;

export type WorkflowHandlers = Handlers<keyof typeof workflowMethods>;

export function workflowHandlers(surroundings: Surroundings, records: Records): WorkflowHandlers {
  const { parts, runner } = surroundings;
  const { ledger } = parts;
  const { runs, sessions, commands } = ledger;

  function textOf(root: string, { name, source, path = UNNAMED }: Params<'workflow/run'>): Text {
    if (source !== undefined && name === undefined) return { source, path };
    if (source !== undefined || name === undefined)
      throw new CairnError('invalid_params', "Give a workflow's name or its source, and not both.");
    const listed = workflowNamed(parts, root, name);
    return { source: sourceOf(listed), path: listed.path };
  }

  /** With no session in `need`, it makes one that has `details`. */
  function begin(
    start: Start,
    need: Need,
    { caller }: Request,
    options: StartOptions,
    details?: Details,
  ): Result<'workflow/run'> {
    const lead = leadOf(parts, records, start, need);
    const session = need.sessionId === undefined ? sessions.create(need.root, details) : sessions.get(need.sessionId);
    const runId = startRun(parts, runner, caller, session, { text: lead.text, files: [] }, { ...options, lead });
    return { sessionId: session.id, runId };
  }

  /** By the time of a retry, the file may have changed or gone. */
  async function once(
    method: string,
    commandId: string | undefined,
    prepare: () => Promise<() => Result<'workflow/run'>>,
  ): Promise<Result<'workflow/run'>> {
    const work = commands.isDone(method, commandId) ? () => ({ sessionId: '', runId: '' }) : await prepare();
    return commands.once(method, commandId, work);
  }

  function traceOf(runId: string): WorkflowTrace {
    const { shown, evidence, replayOf } = records.plan(runId);
    const run = runs.get(runId);
    const { outcome, error, wait } = describeStop(ledger, run) ?? {};
    const { sessionId, status, usage, settings } = run;
    const progress = progressOf(surroundings, records, run) ?? { runId, name: '', steps: [] };
    const rest = {
      params: shown.params,
      output: records.output(runId),
      startedAt: settings.startedAt,
      evidence,
      replayOf,
    };
    return { ...progress, sessionId, status, outcome, error, wait, usage, ...rest };
  }

  function awaits(runId: string, event: string): boolean {
    const { source, path } = records.plan(runId);
    const steps = flatten(readWorkflow(source, path).workflow?.steps ?? []);
    return !runs.get(runId).ending && steps.some(({ fields }) => fields.event === event);
  }

  return {
    'workflow/list': ({ workspace, sessionId }) => ({
      items: listWorkflows(parts, locate(ledger, workspace, sessionId).root).map(
        ({ source: _, path: __, ...entry }) => entry,
      ),
    }),

    async 'workflow/check'({ workspace, sessionId, source, path = UNNAMED, start = false }, request) {
      const { root = parts.home, session } = locate(ledger, workspace, sessionId);
      const { workflow, problems } = await check(
        parts,
        { source, path },
        needOf(parts, root, session?.id, request, start),
      );
      return { problems, params: workflow?.params ?? [], steps: flatten(workflow?.steps ?? []).map(outlineOf) };
    },

    'workflow/run': (params, request) =>
      once('workflow/run', params.commandId, async () => {
        const {
          workspace,
          sessionId,
          params: given = {},
          evidence,
          model,
          approveAll,
          maxCost,
          timeoutSeconds,
          supersede,
        } = params;
        if (approveAll) requireScope(request.caller, 'approve', 'approveAll');
        const { root, session } = locate(ledger, workspace, sessionId);
        if (!root) throw new CairnError('invalid_params', 'Give the workspace or the sessionId that it runs in.');
        const need = needOf(parts, checkFolder(root), session?.id, request);
        const text = textOf(root, params);
        const workflow = await checked(parts, text, need);
        const options = { model, approveAll, maxCost, timeoutSeconds, supersede };
        return () => begin({ ...text, workflow, given, evidence }, need, request, options);
      }),

    'workflow/replay': ({ commandId, runId, step, source, evidence, ...chosen }, request) =>
      once('workflow/replay', commandId, async () => {
        const { caller } = request;
        if (chosen.approveAll) requireScope(caller, 'approve', 'approveAll');
        const plan = records.plan(runId);
        const { sessionId, settings } = runs.get(runId);
        // It would get the run's params and results unmasked.
        if (lenderOf(caller).guest !== settings.guest)
          requireScope(caller, 'approve', 'Replaying a run that another started');
        const { workspace, project, mode, agentName } = sessions.get(sessionId);
        const need = needOf(parts, checkFolder(workspace), undefined, request);
        const text = { source: source ?? plan.source, path: plan.path };
        const workflow = await checked(parts, text, need);
        const given = Object.fromEntries(
          Object.entries(plan.params).filter(([key]) => workflow.params.some(({ name }) => name === key)),
        );
        const keeps = evidence ?? plan.evidence;
        const reused = reusedFor(workflow.steps, step, records.steps(runId), keeps);
        const start = { ...text, workflow, given, evidence: keeps, reused, replayOf: { runId, step } };
        const options = { ...restrictionsOf(settings), model: settings.pins.model, ...chosen };
        return () => begin(start, need, request, options, { project, agentName, mode: mode === 'plan' ? mode : 'ask' });
      }),

    'workflow/runs': ({ workspace, cursor, limit }) =>
      pageOf(
        limit,
        (count) =>
          records.list(
            { workspace: workspace && workspaceOf(ledger, workspace) },
            Number(cursor) || Number.MAX_SAFE_INTEGER,
            count,
          ),
        ({ id }) => {
          const { runId, sessionId, name, status, outcome, startedAt } = traceOf(id);
          return { runId, sessionId, name, status, outcome, startedAt };
        },
        ({ seq }) => String(seq),
      ),

    'workflow/get': ({ runId }) => traceOf(runId),

    'workflow/evidence'({ runId }) {
      const { name, steps: rows, params, output, status: ofRun } = traceOf(runId);
      const { source } = records.plan(runId).shown;
      if (source === undefined)
        throw new CairnError('not_found', `Run ${runId} was told to keep no evidence. Its trace is still there.`);
      const steps = records
        .steps(runId)
        .map(({ id, key, reused, startedAt, endedAt, outcome, evidence }): StepEvidence => ({
          id,
          key,
          kind: rows.find((row) => row.id === id)?.kind ?? 'tool',
          status:
            endedAt === undefined ? (ofRun === 'ended' ? 'stopped' : 'running') : (outcome?.result.status ?? 'done'),
          reused,
          startedAt: timeOf(startedAt),
          ...(endedAt !== undefined && { endedAt: timeOf(endedAt), durationMs: endedAt - startedAt }),
          ...(evidence ?? { tries: [], changes: [] }),
        }));
      return { runId, name, source, params, output, steps };
    },

    'workflow/send'({ commandId, event, data = null, runId, workspace }, { caller }) {
      const json = isShallow(data) ? JSON.stringify(data) : undefined;
      if (json === undefined || json.length > MAX_EVENT_CHARACTERS)
        throw new CairnError('too_large', "An event's data may have 1 MB, nested 64 levels deep. Send less.");
      return commands.once('workflow/send', commandId, () => {
        if (runId !== undefined && !awaits(runId, event)) {
          throw runs.get(runId).ending
            ? new CairnError('run_not_active', `Run ${runId} has ended. Replay it from the step that waits.`)
            : new CairnError('invalid_params', `Run ${runId} has no step that waits for "${event}". Check the name.`);
        }
        const filter = { active: true, workspace: workspace && workspaceOf(ledger, workspace) };
        const runIds =
          runId === undefined
            ? records
                .list(filter, Number.MAX_SAFE_INTEGER, -1)
                .map(({ id }) => id)
                .filter((id) => awaits(id, event))
            : [runId];
        for (const id of runIds) {
          if (records.unread(id) >= MAX_UNREAD_EVENTS)
            throw new CairnError('too_large', `Run ${id} has ${MAX_UNREAD_EVENTS} events that no step has taken.`);
          records.post(id, event, json);
          runner.wake(id, ['waiting', 'running', 'interrupted'], lenderOf(caller));
        }
        return { runIds };
      });
    },
  };
}
