// Reading workflows and their runs.
import { CairnError } from '../../../../protocol/errors.ts';
import type { StepEvidence, WorkflowTrace } from '../../../../protocol/methods/workflows.ts';
import { needOf } from '../../api/attach.ts';
import { locate, workspaceOf } from '../../api/folders.ts';
import type { Handlers } from '../../api/handler.ts';
import { pageOf } from '../../api/paging.ts';
import { Mask } from '../../text/credentials.ts';
import { describeStop } from '../../view/resources.ts';
import { listWorkflows } from './catalogue.ts';
import { maskWait } from './masking.ts';
import { progressOf } from './progress.ts';
import type { Records, StepRecord } from './records.ts';
import { check, UNNAMED } from './starting.ts';
import type { Surroundings } from './surroundings.ts';
import { timeOf } from './trace.ts';
import { flatten, outlineOf } from './workflow.ts';

function evidenceOf(record: StepRecord, trace: WorkflowTrace): StepEvidence {
  const { id, key, reused, startedAt, endedAt, outcome, evidence = { tries: [], changes: [] } } = record;
  const unfinished = trace.status === 'ended' ? 'stopped' : 'running';
  return {
    id,
    key,
    kind: trace.steps.find((step) => step.id === id)?.kind ?? 'tool',
    status: endedAt !== undefined && outcome ? outcome.result.status : unfinished,
    reused,
    startedAt: timeOf(startedAt),
    ...(endedAt !== undefined && { endedAt: timeOf(endedAt), durationMs: endedAt - startedAt }),
    ...evidence,
  };
}

export function inspectingHandlers(
  surroundings: Surroundings,
  records: Records,
): Handlers<`workflow/${'list' | 'check' | 'runs' | 'get' | 'evidence'}`> {
  const { parts } = surroundings;
  const { ledger } = parts;

  function traceOf(runId: string): WorkflowTrace {
    const { shown, evidence, replayOf } = records.plan(runId);
    const run = ledger.runs.get(runId);
    const { outcome, error, wait } = describeStop(ledger, run) ?? {};
    const { sessionId, status, usage, settings } = run;
    return {
      ...(progressOf(surroundings, records, run) ?? { runId, name: '', steps: [] }),
      sessionId,
      status,
      outcome,
      error,
      wait: wait && maskWait(new Mask(settings.secrets ?? []), wait),
      usage,
      params: shown.params,
      output: records.output(runId),
      startedAt: settings.startedAt,
      evidence,
      replayOf,
    };
  }

  return {
    'workflow/list'({ workspace, sessionId }) {
      const listed = listWorkflows(parts, locate(ledger, workspace, sessionId).root);
      return { items: listed.map(({ source: _source, path: _path, ...entry }) => entry) };
    },

    async 'workflow/check'({ workspace, sessionId, source, path = UNNAMED, start = false }, request) {
      const { root = parts.home, session } = locate(ledger, workspace, sessionId);
      const need = needOf(parts, root, session?.id, request, start);
      const { workflow, problems } = await check(parts, { source, path }, need);
      return { problems, params: workflow?.params ?? [], steps: flatten(workflow?.steps ?? []).map(outlineOf) };
    },

    'workflow/runs'({ workspace, cursor, limit }) {
      const filter = { workspace: workspace && workspaceOf(ledger, workspace), before: Number(cursor) || undefined };
      return pageOf(
        limit,
        (count) => records.list(filter, count),
        ({ id: runId }) => {
          const run = ledger.runs.get(runId);
          const { sessionId, status, settings } = run;
          const { name = '' } = records.progress(runId) ?? {};
          return {
            runId,
            sessionId,
            name,
            status,
            outcome: describeStop(ledger, run)?.outcome,
            startedAt: settings.startedAt,
          };
        },
        ({ seq }) => String(seq),
      );
    },

    'workflow/get': ({ runId }) => traceOf(runId),

    'workflow/evidence'({ runId }) {
      const trace = traceOf(runId);
      const { name, params, output } = trace;
      const { source } = records.plan(runId).shown;
      if (source === undefined)
        throw new CairnError('not_found', `Run ${runId} was told to keep no evidence. Its trace is still there.`);
      return { runId, name, source, params, output, steps: records.steps(runId).map((it) => evidenceOf(it, trace)) };
    },
  };
}
