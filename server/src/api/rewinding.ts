// Showing and rewinding what a session changed.
import { resolve } from 'node:path';
import { CairnError } from '../../../protocol/errors.ts';
import type { Params, Result } from '../../../protocol/methods.ts';
import { START, type RewindReport, type RewindRequest } from '../../../protocol/methods/changes.ts';
import type { AgentParts } from '../agent/active-run.ts';
import { settleEffects } from '../agent/effects.ts';
import { Journal } from '../agent/journal.ts';
import type { Runner } from '../agent/runner.ts';
import { noteRewinding, storeEffects, writePlans } from '../checkpoints/apply.ts';
import { planFiles, type FilePlan } from '../checkpoints/plan.ts';
import { describeFiles, shownText, tokenOf } from '../checkpoints/report.ts';
import { readSteps } from '../checkpoints/steps.ts';
import { findTarget, type Target } from '../checkpoints/target.ts';
import { newId } from '../ledger/ids.ts';
import { ALL_WINDOWS } from '../workspace/buffers.ts';
import { openWorkspace } from '../workspace/open.ts';
import { placeOf } from '../workspace/paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { checkFolder } from './folders.ts';
import type { Request } from './handler.ts';
import { lenderOf } from './runs.ts';

interface Plan {
  target: Target;
  workspace: Workspace;
  files: FilePlan[];
  uncovered: string[];
  token: string;
}

/** The caller's own window or, for the command line, the one that last ran the session, or else any. */
function windowOf({ ledger }: AgentParts, sessionId: string, { caller }: Request): string {
  return caller.window?.id ?? ledger.runs.latest(sessionId)?.window ?? ALL_WINDOWS;
}

async function plan(parts: AgentParts, params: RewindRequest, request: Request): Promise<Plan> {
  const { ledger, configFiles } = parts;
  const { sessionId } = params;
  const session = ledger.sessions.get(sessionId);
  const root = checkFolder(session.workspace);
  const run = ledger.runs.current(sessionId);
  if (run?.status === 'interrupted') {
    const { variables } = request.caller.environment;
    for (const cut of [run, ...ledger.runs.subagentsOf(run.id)]) {
      const journal = new Journal(ledger, parts.feed, cut.sessionId, cut.id);
      await settleEffects(parts, root, journal.history.openCalls(), variables, (body) => journal.append(body));
    }
  }

  const target = findTarget(ledger, params);
  const buffers = parts.buffersOf(windowOf(parts, sessionId, request));
  const workspace = openWorkspace({ ...configFiles.load(root).config.files, root, home: parts.home, buffers });
  const token = (files: FilePlan[]): string => tokenOf([target.to, target.what], files);
  if (target.what === 'conversation') return { target, workspace, files: [], uncovered: [], token: token([]) };
  const { steps, uncovered } = readSteps(ledger.events, sessionId, target.seq);
  // A plan holds what a file has in it now, and an imported session may claim to have changed any file.
  if (!request.caller.scopes.includes('approve'))
    for (const path of steps.keys()) if (workspace.isSecret(placeOf(root, resolve(root, path)))) steps.delete(path);
  const paths = params.paths?.map((path) => placeOf(root, resolve(root, path)).label);
  const files = await planFiles({ blobs: ledger.blobs, workspace, open: new Set(buffers.paths()) }, steps, paths);
  return { target, workspace, files, uncovered, token: token(files) };
}

function report({ target: { what, prompt }, workspace, files, uncovered }: Plan, diffs?: boolean): RewindReport {
  const described = describeFiles(workspace, files, 'undone', diffs);
  const conflicts = described.filter(({ conflict }) => conflict);
  return { what, files: described.filter(({ conflict }) => !conflict), conflicts, uncovered, prompt };
}

function busy(): CairnError {
  return new CairnError('session_busy', 'The session is running, or has prompts queued. Stop it, then rewind.');
}

function refuseBusy({ ledger }: AgentParts, sessionId: string): void {
  ledger.sessions.getOwn(sessionId);
  if (ledger.runs.notEnded(sessionId).some(({ status }) => status === 'running' || status === 'queued')) throw busy();
}

export async function listChanges(
  parts: AgentParts,
  { sessionId, diffs }: Params<'session/changes'>,
  request: Request,
): Promise<Result<'session/changes'>> {
  const { workspace, files, uncovered } = await plan(parts, { sessionId, to: START }, request);
  return { files: describeFiles(workspace, files, 'done', diffs), uncovered };
}

export async function readChange(
  parts: AgentParts,
  { path, ...params }: Params<'session/readChange'>,
  request: Request,
): Promise<Result<'session/readChange'>> {
  const { workspace, files } = await plan(parts, { ...params, paths: [path] }, request);
  const file = files.find((it) => it.path === path);
  if (!file) throw new CairnError('not_found', `${path} holds no change of this session's, or no longer does.`);
  return { current: shownText(file.current, workspace.encoding), rewound: shownText(file.rewound, workspace.encoding) };
}

export async function previewRewind(
  parts: AgentParts,
  params: Params<'session/previewRewind'>,
  request: Request,
): Promise<Result<'session/previewRewind'>> {
  refuseBusy(parts, params.sessionId);
  const planned = await plan(parts, params, request);
  return { ...report(planned, params.diffs), to: planned.target.to, token: planned.token };
}

export async function rewind(
  parts: AgentParts,
  runner: Runner,
  { commandId, token, ...params }: Params<'session/rewind'>,
  request: Request,
): Promise<Result<'session/rewind'>> {
  const { ledger, checkpoints, feed, home } = parts;
  const { sessions, events, runs, commands } = ledger;
  const { sessionId } = params;
  type Answer = Result<'session/rewind'>;
  const isDone = (): boolean => commands.isDone('session/rewind', commandId);
  const once = (answer: () => Answer): Answer => commands.once('session/rewind', commandId, answer);
  async function check(): Promise<Plan> {
    refuseBusy(parts, sessionId);
    const planned = await plan(parts, params, request);
    if (token === undefined || token === planned.token) return planned;
    throw new CairnError('stale', 'The files or the session have changed since the preview. Look at it again.');
  }

  const waiting = isDone() ? undefined : runs.current(sessionId);
  if (waiting) {
    // A request that is refused must leave the run as it was.
    await checkpoints.rewinds.take(sessionId, check);
    refuseBusy(parts, sessionId);
    runner.end(waiting.id, { outcome: 'cancelled' }, lenderOf(request.caller));
    await runner.until(waiting.id, ({ status }) => status === 'ended' || undefined, request.signal);
  }

  return checkpoints.rewinds.take(sessionId, async () => {
    if (isDone()) {
      return once(() => {
        throw busy();
      });
    }
    const { head } = sessions.get(sessionId);
    const planned = await check();
    if (runs.current(sessionId) || sessions.get(sessionId).head !== head) throw busy();
    const { target, workspace } = planned;
    const files = planned.files.filter(({ conflict }) => !conflict);
    const parent = target.what === 'files' ? head : target.parent;
    const [last] = events.backwards(head);
    if (!last || (files.length === 0 && parent === head)) return once(() => report(planned));

    const id = newId('e');
    const what = parent === head ? 'files' : target.what;
    noteRewinding(home, sessionId, id);
    // Recorded with the event, so that a retry after a crash does not rewind a second prompt.
    const answer = once(() => {
      const body = { type: 'rewind', what, effects: storeEffects(ledger, files), undo: target.undo } as const;
      events.append(sessionId, last.runId, body, { id, parent });
      return { ...report(planned), itemId: id };
    });
    try {
      await writePlans(parts, sessionId, last, files, workspace);
    } finally {
      feed.reset(sessionId);
    }
    return files.some(({ conflict }) => conflict) ? { ...answer, ...report(planned) } : answer;
  });
}
