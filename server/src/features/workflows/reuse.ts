// Which of an earlier run's records a replay begins with.
import { CairnError } from '../../../../protocol/errors.ts';
import { suggest } from '../../text/nearest.ts';
import type { StepRecord } from './records.ts';
import { flatten, inside, type Step } from './workflow.ts';

const refuse = (message: string): CairnError => new CairnError('invalid_params', message);

/** The steps that have run by the time that `target` does. Those beside it in a parallel group may have. */
function before(steps: Step[], target: Step, isParallel: boolean): { step: Step; isNeeded: boolean }[] {
  const at = steps.findIndex((step) => flatten([step]).includes(target));
  const holder = steps[at];
  if (!holder) return [];
  const others = isParallel ? steps.filter((step) => step !== holder) : steps.slice(0, at);
  const found = others.map((step) => ({ step, isNeeded: !isParallel }));
  if (holder === target) return found;
  if (holder.fields.foreach !== undefined || flatten(holder.handlers).includes(target)) {
    const where = holder.fields.foreach === undefined ? 'on_error' : 'foreach';
    throw refuse(`The step "${target.id}" is inside the ${where} of "${holder.id}". Replay from that one.`);
  }
  return [...found, ...before(holder.children, target, holder.kind === 'parallel')];
}

export function reusedFor(steps: Step[], wanted: string, earlier: StepRecord[], keepsEvidence: boolean): StepRecord[] {
  const all = flatten(steps);
  const target = all.find(({ id }) => id === wanted);
  if (!target)
    throw new CairnError(
      'not_found',
      `There is no step "${wanted}". ${suggest(
        wanted,
        all.map(({ id }) => id),
      )}`,
    );
  const taken = new Set<StepRecord>();
  const keys = new Map<StepRecord, string>();
  for (const { step, isNeeded } of before(steps, target, false)) {
    // That of the last try, if a group around it had several.
    const record = earlier.findLast(({ id, key }) => id === step.id && !key.includes('['));
    if (record?.endedAt === undefined || record.fatal) {
      if (!isNeeded) continue;
      throw refuse(`The step "${step.id}" ${record?.fatal ? 'failed' : 'did not finish'} in that run. Replay from it.`);
    }
    const suffix = record.key.slice(step.id.length);
    const ids = new Set([step, ...flatten(inside(step))].map(({ id }) => id));
    for (const it of earlier) {
      if (!ids.has(it.id) || it.startedAt < record.startedAt || !it.key.startsWith(it.id + suffix)) continue;
      taken.add(it);
      keys.set(it, it.id + it.key.slice(it.id.length + suffix.length));
    }
  }
  return earlier
    .filter((record) => taken.has(record))
    .map((record) => ({
      ...record,
      key: keys.get(record) ?? record.key,
      reused: true,
      // It is an item of the other session.
      itemId: undefined,
      evidence: keepsEvidence ? (record.evidence ?? { tries: [], changes: [] }) : undefined,
    }));
}
