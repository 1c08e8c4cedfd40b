import { EventEmitter, once } from 'node:events';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import type { Environment } from '../../../protocol/methods/host.ts';
import { WORKFLOW, type Ending, type RunSettings } from '../ledger/event-types.ts';
import { textOf } from '../models/model.ts';
import type { PendingMessage, RunRecord, UserMessage } from '../ledger/runs.ts';
import { ActiveRun, type AgentParts, type Driver } from './active-run.ts';
import { endingAfter, recordEnd } from './ending.ts';
import { noteGuest } from './guests.ts';
import { advance } from './loop.ts';

/** The client that starts or picks up a run. */
export interface Lender {
  environment: Environment;
  /** The id of its editor window. */
  window?: string;
  /** The name of its token, when that has no approve scope. */
  guest?: string;
}

/**
 * Moves runs from status to status, and drives each session's running run. A change is written to the ledger first,
 * and the loop finds it there. A run and its subagents pause, go on and end together.
 */
export class Runner {
  readonly #parts: AgentParts;
  readonly #onIdle: () => void;
  /** By session. */
  readonly #drivers = new Map<string, Promise<void>>();
  /** By run. */
  readonly #environments = new Map<string, Environment>();
  readonly #active = new Map<string, ActiveRun>();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #stopping = false;

  constructor(parts: AgentParts, onIdle: () => void) {
    this.#parts = parts;
    this.#onIdle = onIdle;
    parts.ledger.runs.interruptAll();
  }

  get running(): number {
    return this.#drivers.size;
  }

  /** Of the session's run, while that is in memory. */
  active(sessionId: string): ActiveRun | undefined {
    return this.#active.get(this.#parts.ledger.runs.current(sessionId)?.id ?? '');
  }

  /** For a run that lacks one. Its subagents share its environment. */
  addKeys(runId: string, keys: Record<string, string>): void {
    const environment = this.#environments.get(runId);
    if (environment) environment.keys = { ...environment.keys, ...keys };
  }

  /** With no prompt, the caller appends the run's first events, in the same transaction. */
  start(
    sessionId: string,
    prompt: UserMessage | undefined,
    settings: RunSettings,
    lender: Lender,
    parentId?: string,
  ): string {
    const { runs } = this.#parts.ledger;
    const { guest } = lender;
    if (!parentId) noteGuest(this.#parts, sessionId, guest);
    const runId = runs.enqueue(sessionId, { ...settings, guest }, parentId);
    if (prompt) this.#post(sessionId, { ...prompt, runId, steering: false });
    this.lend(runs.get(runId), lender);
    this.#setStatus(runId, runs.current(sessionId)?.id === runId ? 'running' : 'queued');
    return runId;
  }

  steer(runId: string, message: UserMessage, lender: Lender): void {
    const { db, waits } = this.#parts.ledger;
    const { sessionId, settings } = this.#notEnded(runId);
    if (settings.model === WORKFLOW)
      throw new CairnError('invalid_params', 'A workflow cannot be steered. Send this as a prompt, which queues.');
    if (lender.guest !== undefined && lender.guest !== settings.guest)
      throw new CairnError('forbidden', 'Steering a run that another started needs the approve scope.');
    this.#post(sessionId, { ...message, runId, steering: true });
    if (waits.openOfRun(runId).some(({ gate }) => gate)) this.wake(runId, ['waiting'], lender);
    db.afterCommit(() => this.#parts.feed.stateChanged(sessionId));
  }

  pause(runId: string): void {
    const run = this.#notEnded(runId);
    if (run.status === 'queued')
      throw new CairnError('run_not_active', 'The run is still queued. Pause the run before it, or cancel this one.');
    this.#parts.ledger.db.transaction(() => {
      for (const { id, ending } of this.#family(run)) if (!ending) this.#setStatus(id, 'paused');
    });
  }

  /** Lets a run that is in one of these statuses go on. */
  wake(runId: string, from: readonly RunRecord['status'][], lender: Lender): void {
    const run = this.#parts.ledger.runs.get(runId);
    if (!from.includes(run.status)) return;
    // On a broken config the run would fail, and take its open reviews with it.
    if (!run.ending) this.#parts.configFiles.load(this.#parts.ledger.sessions.get(run.sessionId).workspace);
    const held = run.status === 'paused' ? ['paused', 'interrupted'] : ['interrupted'];
    this.#parts.ledger.db.transaction(() => {
      this.lend(run, lender);
      for (const { id, status } of this.#family(run))
        if (id === runId || held.includes(status)) this.#setStatus(id, 'running');
    });
  }

  /** Drives a run that should be running and is not: its host died, or its ledger failed. */
  pickUp(run: RunRecord, lender: Lender): void {
    this.wake(run.id, this.#parts.ledger.runs.isStalled(run.id) ? ['paused'] : ['interrupted'], lender);
  }

  /** The run's driver does the ending, once it has settled whatever the run was doing. */
  end(runId: string, ending: Ending, lender?: Lender): void {
    const { db, runs } = this.#parts.ledger;
    const run = runs.get(runId);
    if (run.status === 'ended') return;
    db.transaction(() => {
      runs.update(runId, { ending: run.ending ?? ending });
      if (run.status === 'queued') {
        runs.takeMessages(run.sessionId, runId);
        db.afterCommit(() => this.#environments.delete(runId));
      } else {
        if (lender) this.lend(run, lender);
        db.afterCommit(() => this.#active.get(runId)?.abort());
      }
      this.#setStatus(runId, run.status === 'queued' ? 'ended' : 'running');
      for (const { id } of runs.subagentsOf(runId)) this.end(id, { outcome: 'cancelled' });
    });
  }

  /** Resolves with the first thing that `pick` makes of the run, as it changes. */
  async until<T>(runId: string, pick: (run: RunRecord) => T | undefined, signal: AbortSignal): Promise<T> {
    for (;;) {
      const picked = pick(this.#parts.ledger.runs.get(runId));
      if (picked !== undefined) return picked;
      const [error]: unknown[] = await once(this.#changes, runId, { signal });
      if (error) throw error;
    }
  }

  /** Leaves the running runs as a crash would, but with their commands ended and recorded. */
  async stop(): Promise<void> {
    this.#stopping = true;
    for (const run of this.#active.values()) run.abort();
    await Promise.all(this.#drivers.values());
  }

  #post(sessionId: string, message: PendingMessage): void {
    const { runs, blobs } = this.#parts.ledger;
    runs.post(message);
    blobs.keep(
      sessionId,
      message.files.flatMap(({ blob, text }) => [blob, text]),
    );
  }

  #notEnded(runId: string): RunRecord {
    const run = this.#parts.ledger.runs.get(runId);
    if (!run.ending) return run;
    throw new CairnError('run_not_active', 'The run has ended. Send a new prompt to go on.');
  }

  /** A run keeps the first environment that it is lent, and reads the buffers of the window that last moved it. */
  lend(run: RunRecord, { environment, window }: Lender): void {
    const { db, runs } = this.#parts.ledger;
    for (const { id } of this.#family(run)) {
      if (window !== undefined) runs.update(id, { window });
      db.afterCommit(() => this.#environments.set(id, this.#environments.get(id) ?? environment));
    }
  }

  /** The run, or its parent, and then the subagents that have not ended. */
  #family({ id, parentId = id }: RunRecord): RunRecord[] {
    const { runs } = this.#parts.ledger;
    return [runs.get(parentId), ...runs.subagentsOf(parentId)];
  }

  #setStatus(runId: string, status: RunRecord['status']): void {
    const { db, runs } = this.#parts.ledger;
    runs.setStatus(runId, status);
    const run = runs.get(runId);
    const { sessionId, parentId } = run;
    if (status === 'running' && parentId && runs.get(parentId).status === 'waiting') this.#setStatus(parentId, status);
    db.afterCommit(() => {
      this.#announce(run);
      if (status === 'running' && !this.#drivers.has(sessionId)) this.#drivers.set(sessionId, this.#drive(sessionId));
    });
  }

  #announce({ id, sessionId, parentId }: RunRecord, error?: unknown): void {
    this.#parts.feed.stateChanged(sessionId);
    this.#changes.emit(id, error);
    if (parentId) this.#changes.emit(parentId, error);
  }

  async #drive(sessionId: string): Promise<void> {
    // Its caller registers it first, and finishes its own work.
    await Promise.resolve();
    let record: RunRecord | undefined;
    try {
      while (!this.#stopping && (record = this.#parts.ledger.runs.current(sessionId)) && record.status === 'running') {
        await this.#advance(this.#activate(record));
        this.#announce(record);
      }
    } catch (error) {
      this.#parts.log.error(`Session ${sessionId} cannot go on`, error);
      if (record) this.#stall(record, error);
    }
    this.#drivers.delete(sessionId);
    if (this.#drivers.size === 0) this.#onIdle();
  }

  /** Not even the failure could be recorded. The run stays as the ledger has it, until it is resumed or picked up. */
  #stall(run: RunRecord, error: unknown): void {
    const { id: runId, sessionId } = run;
    this.#active.delete(runId);
    this.#parts.ledger.runs.stall(runId);
    const code = error instanceof CairnError ? error.code : 'internal';
    const notice = { id: `${runId}.stall`, runId, time: new Date().toISOString(), code, text: messageOf(error) };
    this.#parts.feed.publish(sessionId, [{ op: 'put', item: { ...notice, kind: 'notice', level: 'error' } }]);
    this.#announce(run, error);
  }

  #activate(record: RunRecord): ActiveRun {
    const environment = this.#environments.get(record.id) ?? { variables: {} };
    const { runs } = this.#parts.ledger;
    const { guest } = record.settings;
    const driver: Driver = {
      startSubagent: (...given) =>
        void this.start(...given, { environment, window: run.record().window, guest }, run.id),
      wakeSubagents: () => runs.subagentsOf(run.id).forEach(({ id }) => this.wake(id, ['waiting'], { environment })),
      changed: () => once(this.#changes, run.id, { signal: run.signal }).then(() => {}),
    };
    const run: ActiveRun = this.#active.get(record.id) ?? new ActiveRun(this.#parts, record, environment, driver);
    this.#active.set(record.id, run);
    return run;
  }

  async #advance(run: ActiveRun): Promise<void> {
    const { runs } = this.#parts.ledger;
    const { runningMs } = run.record();
    const { timeoutSeconds } = run.settings;
    const began = performance.now();
    const timer =
      timeoutSeconds && setTimeout(() => this.end(run.id, { outcome: 'timed_out' }), timeoutSeconds * 1000 - runningMs);
    const ending = await run
      .enterStage()
      .then(() => advance(run))
      .catch((error: unknown) => endingAfter(run, error));
    clearTimeout(timer);

    const { reply } = run.journal.history;
    const text = reply?.runId === run.id ? textOf(reply, 'text') : run.record().text;
    runs.update(run.id, { text, runningMs: runningMs + performance.now() - began, ...(ending && { ending }) });
    if (!ending || !(await this.#endOffspring(run))) return;
    await recordEnd(run, ending, () => {
      const next = runs.current(run.sessionId);
      if (!next) return;
      this.lend(next, { environment: run.environment });
      this.#setStatus(next.id, 'running');
    });
    this.#active.delete(run.id);
    this.#environments.delete(run.id);
  }

  /** Ends what must not outlive a run: its subagents, and a subagent's commands. False when the host stops first. */
  async #endOffspring(run: ActiveRun): Promise<boolean> {
    const { ledger, background } = this.#parts;
    const commands = run.parentId ? background.running(run.sessionId) : [];
    await Promise.all(commands.map(async ({ id }) => background.find(id)?.stop()));
    const subagents = ledger.runs.subagentsOf(run.id);
    for (const { id } of subagents) this.end(id, { outcome: 'cancelled' });
    await Promise.all(subagents.map(async ({ sessionId }) => this.#drivers.get(sessionId)));
    if (ledger.runs.subagentsOf(run.id).length === 0) return true;
    if (this.#stopping) return false;
    throw new CairnError('storage_failed', "A subagent's end could not be recorded. Check the disk, then resume.");
  }
}
