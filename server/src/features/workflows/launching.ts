// Starting a workflow's run: anew, or from a step of an earlier one.
import { CairnError } from '../../../../protocol/errors.ts';
import type { Params, Result } from '../../../../protocol/methods.ts';
import type { Need } from '../../agent/feature.ts';
import { needOf } from '../../api/attach.ts';
import { requireScope } from '../../api/dispatch.ts';
import { checkFolder, locate } from '../../api/folders.ts';
import type { Caller, Handlers, Request } from '../../api/handler.ts';
import { lenderOf, restrictionsOf, startRun, type StartOptions } from '../../api/runs.ts';
import { withoutGrants } from '../../config/agents.ts';
import type { Details } from '../../ledger/sessions.ts';
import { sourceOf, workflowNamed } from './catalogue.ts';
import type { Records } from './records.ts';
import { reusedFor } from './reuse.ts';
import { checked, leadOf, UNNAMED, type Start, type Text } from './starting.ts';
import type { Surroundings } from './surroundings.ts';

type Launching = 'workflow/run' | 'workflow/replay';
/** The part that is one transaction. */
type Launch = () => Result<Launching>;

export function launchingHandlers({ parts, runner }: Surroundings, records: Records): Handlers<Launching> {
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
  function launch(start: Start, need: Need, caller: Caller, options: StartOptions, details?: Details): Launch {
    const lead = leadOf(parts, records, start, need);
    return () => {
      const session = need.sessionId === undefined ? sessions.create(need.root, details) : sessions.get(need.sessionId);
      const runId = startRun(parts, runner, caller, session, { text: lead.text, files: [] }, { ...options, lead });
      return { sessionId: session.id, runId };
    };
  }

  async function prepareRun(params: Params<'workflow/run'>, request: Request): Promise<Launch> {
    const { root, session } = locate(ledger, params.workspace, params.sessionId);
    if (!root) throw new CairnError('invalid_params', 'Give the workspace or the sessionId that it runs in.');
    const need = needOf(parts, checkFolder(root), session?.id, request);
    const text = textOf(root, params);
    const { params: given = {}, evidence, model, approveAll, maxCost, timeoutSeconds, supersede } = params;
    const start = { ...text, workflow: await checked(parts, text, need), given, evidence };
    return launch(start, need, request.caller, { model, approveAll, maxCost, timeoutSeconds, supersede });
  }

  async function prepareReplay(params: Params<'workflow/replay'>, request: Request): Promise<Launch> {
    const { caller } = request;
    const plan = records.plan(params.runId);
    const { commandId: _, runId, step, source = plan.source, evidence = plan.evidence, ...chosen } = params;
    const { sessionId, settings } = runs.get(runId);
    // It would get the run's params and results unmasked.
    if (lenderOf(caller).guest !== settings.guest)
      requireScope(caller, 'approve', 'Replaying a run that another started');
    const { workspace, project, mode, agent, agentName } = sessions.get(sessionId);
    const need = needOf(parts, checkFolder(workspace), undefined, request);
    const text = { source, path: plan.path };
    const workflow = await checked(parts, text, need);
    const kept = Object.entries(plan.params).filter(([key]) => workflow.params.some(({ name }) => name === key));
    const reused = reusedFor(workflow.steps, step, records.steps(runId), evidence);
    const start = { ...text, workflow, given: Object.fromEntries(kept), evidence, reused, replayOf: { runId, step } };
    const options = { ...restrictionsOf(settings), model: settings.pins.model, ...chosen };
    const cast = { agent: agent && withoutGrants(agent), agentName };
    return launch(start, need, caller, options, { ...cast, project, mode: mode === 'plan' ? mode : 'ask' });
  }

  function once<M extends Launching>(
    method: M,
    prepare: (params: Params<M>, request: Request) => Promise<Launch>,
  ): (params: Params<M>, request: Request) => Promise<Result<Launching>> {
    return async (params, request) => {
      const { commandId, approveAll } = params;
      if (approveAll) requireScope(request.caller, 'approve', 'approveAll');
      // By the time of a retry, the file may have changed or gone.
      const work = commands.isDone(method, commandId) ? undefined : await prepare(params, request);
      return commands.once(method, commandId, () => work?.() ?? { sessionId: '', runId: '' });
    };
  }

  return {
    'workflow/run': once('workflow/run', prepareRun),
    'workflow/replay': once('workflow/replay', prepareReplay),
  };
}
