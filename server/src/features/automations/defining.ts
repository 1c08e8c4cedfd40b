// Creating and editing. What can be known to fail is refused now, while someone is there to mend it.
import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { CairnError } from '../../../../protocol/errors.ts';
import { Definition, type Task } from '../../../../protocol/methods/automations.ts';
import { checkFolder, workspaceOf } from '../../api/folders.ts';
import type { Handlers, Request } from '../../api/handler.ts';
import { agentNamed } from '../../config/named-agents.ts';
import { newId } from '../../ledger/ids.ts';
import { chooseModel } from '../../models/open.ts';
import { eventParams } from './briefs.ts';
import { timetableOf } from './firing.ts';
import type { Shared } from './shared.ts';
import type { AutomationRecord } from './store.ts';
import { wrongTrigger, zoneOf } from './times.ts';
import { isSchedule } from './timetable.ts';
import { needAt } from './tries.ts';
import { checkSource } from './watching.ts';

const MAX_AUTOMATIONS = 200;
const MAX_TASK_CHARACTERS = 500_000;
const USUAL = {
  context: 'independent',
  approval: 'ask',
  edits: 'worktree',
  retries: 3,
  timeoutSeconds: 3600,
  mailTo: [],
};

const newSecret = (): string => randomBytes(32).toString('base64url');

export function refuseArchived({ state, definition }: AutomationRecord): void {
  if (state === 'archived')
    throw new CairnError('automation_archived', `"${definition.name}" is archived. Create a new one.`);
}

export function definingHandlers({
  surroundings,
  store,
  describe,
}: Shared): Handlers<'automation/create' | 'automation/edit'> {
  const { parts, clock } = surroundings;
  const { ledger, configFiles } = parts;

  async function checkTask(task: Task, root: string, { caller: { environment }, signal }: Request): Promise<Task> {
    const { prompt, agent, workflow, params, model } = task;
    const refuse = (message: string): CairnError => new CairnError('invalid_params', message);
    if ((prompt === undefined) === (workflow === undefined))
      throw refuse('Give the task a prompt or a workflow, and not both.');
    if (workflow === undefined ? params : agent)
      throw refuse('An agent goes with a prompt, and params with a workflow.');
    if (JSON.stringify(task).length > MAX_TASK_CHARACTERS)
      throw new CairnError('too_large', 'A task may have 500,000 characters.');
    const loaded = configFiles.load(checkFolder(root));
    if (workflow !== undefined) {
      const leader = await surroundings.workflow(workflow, needAt(surroundings, root, environment, signal));
      leader.lead({ ...params, ...eventParams(leader.params, []) });
      if (model) chooseModel(loaded.config, environment, model);
      return task;
    }
    const usual = (agent === undefined ? undefined : agentNamed(loaded, agent).model) ?? loaded.config.model;
    const chosen = chooseModel(loaded.config, environment, model ?? usual);
    // It follows from a key of this client's, which the host may not have.
    return { ...task, model: model?.trim() || (usual ? undefined : chosen) };
  }

  /** `before` is what need not be checked again. */
  async function check(given: object, root: string, request: Request, before?: AutomationRecord): Promise<Definition> {
    const old = before?.definition;
    const parsed = Definition.parse({ ...USUAL, timeZone: zoneOf(), ...old, ...given });
    const definition = {
      ...parsed,
      name: parsed.name.replaceAll(/\s+/g, ' ').trim(),
      timeZone: zoneOf(parsed.timeZone),
    };
    const { trigger, task, mailTo } = definition;
    const { config } = configFiles.load();
    if (isNewTrigger(definition, old)) {
      const now = clock.now();
      if (!isSchedule(trigger) && trigger.kind !== 'webhook') await checkSource(trigger, config);
      if (isSchedule(trigger) && timetableOf(definition, setAtFor(definition, before, now))?.next(now) === undefined)
        throw wrongTrigger('That schedule has no time in the future. Check its dates, and its time zone.');
    }
    if (mailTo.length > 0 && !isDeepStrictEqual(mailTo, old?.mailTo))
      (await import('./smtp.ts')).checkRecipients(config, mailTo);
    return isSame(task, old?.task) ? definition : { ...definition, task: await checkTask(task, root, request) };
  }

  return {
    async 'automation/create'({ commandId, requestId = commandId, workspace, paused, ...given }, request) {
      const made = (record: AutomationRecord): ReturnType<typeof describe> & { secret?: string } => ({
        ...describe(record),
        secret: record.secret,
      });
      const known = store.ofRequest(requestId);
      if (known) return made(known);
      const root = ledger.sessions.projectOf(workspaceOf(ledger, workspace));
      const definition = await check(given, root, request);
      return ledger.db.durably(() => {
        const meanwhile = store.ofRequest(requestId);
        if (meanwhile) return made(meanwhile);
        if (store.list().length >= MAX_AUTOMATIONS)
          throw new CairnError('too_large', `There may be ${MAX_AUTOMATIONS} automations. Archive one first.`);
        const now = clock.now();
        const record: AutomationRecord = {
          id: newId('a'),
          root,
          definition,
          revision: 1,
          state: paused ? 'paused' : 'active',
          createdAt: now,
          setAt: now,
          nextAt: paused ? undefined : timetableOf(definition, now)?.next(now),
          epoch: 0,
          secret: definition.trigger.kind === 'webhook' ? newSecret() : undefined,
        };
        store.add(record, requestId);
        return made(record);
      });
    },

    async 'automation/edit'({ commandId, automationId, expectedRevision, newSecret: renews, ...given }, request) {
      function current(): AutomationRecord {
        const record = store.get(automationId);
        refuseArchived(record);
        if (record.revision === expectedRevision) return record;
        const message = `It was edited meanwhile, and is at revision ${record.revision}. Look at it again, then edit that.`;
        throw new CairnError('stale', message, { data: { revision: record.revision } });
      }
      const before = ledger.commands.isDone('automation/edit', commandId) ? undefined : current();
      const checked = before && (await check(given, before.root, request, before));
      return ledger.commands.once('automation/edit', commandId, () => {
        const record = current();
        const { id, revision, epoch, state, secret: oldSecret, definition: old } = record;
        const definition = checked ?? old;
        const secret = definition.trigger.kind === 'webhook' ? (!renews && oldSecret) || newSecret() : undefined;
        store.update(id, { definition, revision: revision + 1, secret });
        // What an outside event said must not meet the rights of a schedule, nor one agent's work another's name.
        const castOf = ({ trigger, context, task }: Definition): unknown => [isSchedule(trigger), context, task.agent];
        if (!isSame(castOf(definition), castOf(old))) store.update(id, { sessionId: undefined });
        if (isNewTrigger(definition, old)) {
          const now = clock.now();
          const setAt = setAtFor(definition, record, now);
          const nextAt = state === 'active' ? timetableOf(definition, setAt)?.next(now) : undefined;
          store.update(id, { setAt, nextAt, epoch: epoch + 1, sourceState: undefined });
          if (definition.trigger.kind !== old.trigger.kind) store.dropWaiting(id);
        }
        return { ...describe(store.get(id)), secret: secret === oldSecret ? undefined : secret };
      });
    },
  };
}

/** A key that is undefined is no key. */
function isSame(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b ?? null)));
}

function isNewTrigger({ trigger, timeZone }: Definition, old: Definition | undefined): boolean {
  return !isSame(trigger, old?.trigger) || (isSchedule(trigger) && timeZone !== old?.timeZone);
}

/** A schedule that only ends elsewhere keeps its grid, and the times that it has counted. */
function setAtFor({ trigger, timeZone }: Definition, before: AutomationRecord | undefined, now: number): number {
  const endless = { count: undefined, until: undefined };
  const isKept =
    before?.definition.timeZone === timeZone &&
    isSame({ ...trigger, ...endless }, { ...before.definition.trigger, ...endless });
  return isKept ? before.setAt : now;
}
