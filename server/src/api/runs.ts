import { CairnError, hasCode } from '../../../protocol/errors.ts';
import { MAX_FOCUS_CHARACTERS } from '../../../protocol/methods/context.ts';
import type { runMethods, RunOptions } from '../../../protocol/methods/runs.ts';
import type { GivenPins, Pins, Run } from '../../../protocol/resources.ts';
import type { AgentParts } from '../agent/active-run.ts';
import type { Lender, Runner } from '../agent/runner.ts';
import type { Lead } from '../agent/slash-command.ts';
import type { LoadedConfig } from '../config/load.ts';
import { castOf } from '../config/named-agents.ts';
import { WORKFLOW, type RunSettings } from '../ledger/event-types.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { RunRecord, UserMessage } from '../ledger/runs.ts';
import type { SessionRecord } from '../ledger/sessions.ts';
import { checkPolicy, chooseModel } from '../models/open.ts';
import { headOf } from '../text/cap.ts';
import { describeRun, describeStop } from '../view/resources.ts';
import { readMessage, storeMessage, type Said } from './commands.ts';
import { requireScope } from './dispatch.ts';
import { checkFolder } from './folders.ts';
import type { Caller, Handlers, Request } from './handler.ts';
import { mergePins, parsePins } from './pins.ts';

const MAX_TITLE_CHARACTERS = 80;
/** A short time limit is for the run to meet, and so must not fail the reading of a few files. */
const MIN_READING_MS = 10_000;

/** As much of a caller as a run needs. */
type Starter = Pick<Caller, 'environment' | 'window' | 'visitor' | 'scopes'>;

export function lenderOf({ environment, window, visitor, scopes }: Starter): Lender {
  return { environment, window: window?.id, guest: scopes.includes('approve') ? undefined : visitor?.name };
}

/** It also refuses the options and pins that approve, to a caller that may not. */
export function pinsOfRun(caller: Caller, { approveAll }: RunOptions, given: GivenPins | undefined): Pins {
  const pins = parsePins(given);
  if (approveAll) requireScope(caller, 'approve', 'approveAll');
  if (Object.values(pins.toolModes ?? {}).includes('auto')) requireScope(caller, 'approve', 'Pinning a tool to auto');
  if (pins.media?.transcription)
    throw new CairnError(
      'invalid_params',
      'Audio is transcribed before its run starts. Pin media.transcription on the session instead.',
    );
  // An approval of a media tool would hold for whatever its route was turned to.
  if (Object.keys(pins.media ?? {}).some((name) => name !== 'voice'))
    requireScope(caller, 'approve', 'Pinning a media route');
  return pins;
}

/** Reading a message may mean transcribing it, which a run's time limit must bound as well. */
function within(request: Request, seconds: number | undefined): Request {
  if (seconds === undefined) return request;
  const limit = new AbortController();
  const late = new CairnError(
    'timeout',
    `The attachments took longer than the time limit to read, so no run was started. Allow more time.`,
  );
  setTimeout(() => limit.abort(late), Math.max(seconds * 1000, MIN_READING_MS)).unref();
  return { ...request, signal: AbortSignal.any([request.signal, limit.signal]) };
}

type Served = Exclude<keyof typeof runMethods, 'session/send' | 'session/stop'>;

export function runHandlers(parts: AgentParts, runner: Runner): Handlers<Served> {
  const { ledger } = parts;
  const { runs, sessions, commands, blobs } = ledger;
  const store = (said: Said): UserMessage => storeMessage(blobs, said);

  function change(method: string, params: { commandId?: string; runId: string }, work: () => void): Run {
    return commands.once(method, params.commandId, () => {
      work();
      return describeRun(runs.get(params.runId));
    });
  }

  return {
    async 'run/start'({ commandId, sessionId, prompt, attachments, pins: given, ...options }, request) {
      const { caller } = request;
      const own = pinsOfRun(caller, options, given);
      // By the time of a retry, the run may have deleted what it was sent.
      const said: Said = commands.isDone('run/start', commandId)
        ? { text: prompt, files: [] }
        : await readMessage(parts, sessionId, prompt, attachments, within(request, options.timeoutSeconds));
      return commands.once('run/start', commandId, () => {
        return {
          runId: startRun(parts, runner, caller, sessions.get(sessionId), store(said), {
            ...options,
            compact: said.compact,
            lead: said.lead,
            pins: own,
          }),
        };
      });
    },

    'session/continue': ({ commandId, sessionId, model }, { caller }) =>
      commands.once('session/continue', commandId, () => ({
        runId: goOn(parts, runner, caller, sessions.get(sessionId), model),
      })),

    'run/wait'({ runId }, { caller, signal }) {
      // A queued run is held up by the one before it.
      const { sessionId, status } = runs.get(runId);
      const current = status === 'ended' ? undefined : runs.current(sessionId);
      if (current && caller.scopes.includes('run')) runner.pickUp(current, lenderOf(caller));
      return runner.until(runId, (run) => describeStop(ledger, run), signal);
    },

    async 'run/steer'(params, request) {
      const { commandId, runId, text, attachments } = params;
      const said: Said = commands.isDone('run/steer', commandId)
        ? { text, files: [] }
        : await readMessage(parts, runs.get(runId).sessionId, text, attachments, request);
      if (said.compact ?? said.lead) {
        const what = said.lead ? 'A workflow' : '/compact';
        throw new CairnError('invalid_params', `${what} cannot steer a run. Send it as a prompt, which queues.`);
      }
      return change('run/steer', params, () => runner.steer(runId, store(said), lenderOf(request.caller)));
    },

    'run/pause': (params) => change('run/pause', params, () => runner.pause(params.runId)),

    'run/resume': (params, { caller }) =>
      change('run/resume', params, () => runner.wake(params.runId, ['paused', 'interrupted'], lenderOf(caller))),

    'run/cancel'(params, request) {
      const { caller } = request;
      change('run/cancel', params, () => runner.end(params.runId, { outcome: 'cancelled' }, lenderOf(caller)));
      return untilEnded(runner, runs.get(params.runId), request);
    },
  };
}

/** For a run that was told to end. A retry after a crash finds it not ended yet, and with no driver. */
export function untilEnded(runner: Runner, run: RunRecord, { caller, signal }: Request): Promise<Run> {
  runner.pickUp(run, lenderOf(caller));
  return runner.until(run.id, (it) => (it.status === 'ended' ? describeRun(it) : undefined), signal);
}

export interface StartOptions extends RunOptions, Pick<RunSettings, 'occurrence' | 'untrusted'> {
  pins?: Pins;
  compact?: { focus: string };
  lead?: Lead;
  /** Also end a run that waits or is paused. */
  supersede?: boolean;
}

/** Gives the run's id. */
export function startRun(
  { ledger, configFiles }: AgentParts,
  runner: Runner,
  caller: Starter,
  session: SessionRecord,
  prompt: UserMessage | undefined,
  { pins: own, supersede, compact, lead, ...options }: StartOptions,
): string {
  ledger.sessions.getOwn(session.id);
  const pins = mergePins(session.pins, own);
  const loaded = configFiles.load(checkFolder(session.workspace));
  const { agent, agentName, model: usual } = castOf(loaded, session);
  const wanted = options.model?.trim() || (pins.model ?? usual);
  const model = lead?.model ?? modelFor(loaded, caller, wanted);
  for (const policy of [options.policy, agent?.policy]) if (policy !== undefined) checkPolicy(loaded.config, policy);

  if (compact) checkCompaction(ledger, session, compact.focus, prompt);

  const current = ledger.runs.current(session.id);
  const isHeld = current?.status === 'waiting' || current?.status === 'paused';
  if (current && (current.status === 'interrupted' || (isHeld && supersede))) {
    runner.end(current.id, { outcome: 'cancelled' }, lenderOf(caller));
  }
  const agentModel = (agentName && agent?.model) ?? null;
  ledger.sessions.update(session.id, {
    model: lead ? undefined : model,
    agentName,
    agentModel,
    title: session.title || titleOf(prompt?.text ?? ''),
    archived: false,
    disposable: false,
  });
  const settings = {
    ...options,
    model,
    // Its subagents take their model from here.
    pins: lead ? { ...pins, model: wanted } : pins,
    overwrite: lead && true,
    secrets: lead?.secrets,
    ownToolModes: own?.toolModes ?? {},
    compact,
    agent,
    agentName,
    startedAt: new Date().toISOString(),
    workspace: session.workspace,
  };
  const runId = runner.start(session.id, prompt, settings, lenderOf(caller));
  lead?.begin(runId);
  return runId;
}

/** What restricted an earlier run. What approved for it, `--yes` or a pin, is not the next caller's to inherit. */
export function restrictionsOf(settings: Partial<RunSettings> = {}): StartOptions {
  const { system, policy, noTools, maxCost, timeoutSeconds, untrusted, ownToolModes = {} } = settings;
  const toolModes = Object.fromEntries(Object.entries(ownToolModes).filter(([, mode]) => mode !== 'auto'));
  return { system, policy, noTools, maxCost, timeoutSeconds, untrusted, pins: parsePins({ toolModes }) };
}

function goOn(parts: AgentParts, runner: Runner, caller: Caller, session: SessionRecord, model?: string): string {
  const { events, runs } = parts.ledger;
  const [end] = events.backwards(session.head);
  if (runs.current(session.id) || end?.type !== 'end' || end.outcome === 'completed')
    throw new CairnError('run_not_active', "The session's last run has not failed. Send a prompt to go on.");
  const settings = runs.find(end.runId)?.settings;
  if (settings?.model === WORKFLOW)
    throw new CairnError('run_not_active', 'The last run was a workflow. Replay it from a step, or send a prompt.');
  const compact = settings?.compact;
  const options = { ...restrictionsOf(settings), model };
  if (compact)
    return startRun(
      parts,
      runner,
      caller,
      session,
      { text: `/compact ${compact.focus}`, files: [] },
      { ...options, compact },
    );

  const runId = startRun(parts, runner, caller, session, undefined, options);
  for (const event of events.backwards(session.head)) {
    if (event.type === 'prompt' || event.type === 'result' || event.type === 'briefing') break;
    if (event.type !== 'reply') continue;
    // A conversation that ends in a reply counts as answered.
    events.append(session.id, runId, {
      type: 'briefing',
      text: `${end.error?.message ?? 'That was cut short.'} Try again.`,
    });
    break;
  }
  return runId;
}

function checkCompaction(ledger: Ledger, session: SessionRecord, focus: string, prompt?: UserMessage): void {
  if (session.head === null && !ledger.runs.current(session.id))
    throw new CairnError('invalid_params', 'This session is empty, so there is nothing to compact.');
  if (focus.length <= MAX_FOCUS_CHARACTERS && !prompt?.files.length) return;
  throw new CairnError(
    'invalid_params',
    `/compact takes no files, and a focus of at most ${MAX_FOCUS_CHARACTERS} characters. Send the rest as a prompt.`,
  );
}

function modelFor(loaded: LoadedConfig, { environment }: Starter, requested: string | undefined): string {
  try {
    return chooseModel(loaded.config, environment, requested);
  } catch (error) {
    if (requested || !loaded.config.model || !hasCode(error, 'model_not_configured')) throw error;
    throw new CairnError(error.code, loaded.atModel(error.message));
  }
}

export function titleOf(prompt: string): string {
  const line = /\S.*/.exec(prompt)?.[0].trim() ?? '';
  return line.length > MAX_TITLE_CHARACTERS ? `${headOf(line, MAX_TITLE_CHARACTERS - 1).trimEnd()}…` : line;
}
