// When to kill the host. Each stage is seen from outside it: a request, a patch, or a change to a file.
import fc from 'fast-check';

/** No client can connect yet. */
export const STARTING = ['backup begun', 'migration begun', 'spawned'];

/** In the order in which a task reaches them, so that little work passes between two crashes. */
const STAGES = [
  'prompt sent',
  'prompt acknowledged',
  'model asked',
  'call sent',
  'wait open',
  'edit approved',
  'edit begun',
  'edit in place begun',
  'result shown',
  'move begun',
  'hook running',
  'steering sent',
  'steering acknowledged',
  'answer sent',
  'command running',
  'answer acknowledged',
  'queued prompt acknowledged',
  'automatic summary asked',
  'compaction sent',
  'summary asked',
  'fork sent',
  'fork acknowledged',
];

const ROUND = ['backup begun', 'migration begun', ...STAGES];
const LONGEST_MS = { spawned: 300, any: 60, 'edit begun': 0.2, 'edit in place begun': 0.2 };
/** A new host is slow at first, so delays from its start alone would seldom reach the later stages. */
const MOST_SKIPPED = 12;
const USUAL_MS = 4;

export const ROUND_LENGTH = 25;

/**
 * A round has every stage once, and random times for the rest. Every second round has only random times.
 * An instant is `delayMs` after its `stage` is reached, once that has been `skipped` so many times.
 */
export function instantsOf(seed, count) {
  const draws = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 3 * ROUND_LENGTH }).map((it) => it / 10_000);
  const stages = seed % 2 === 1 ? [...ROUND] : [];
  while (stages.length < ROUND_LENGTH) {
    const first = Math.min(2, stages.length);
    const at = first + Math.floor(draws.pop() * (stages.length - first + 1));
    stages.splice(at, 0, stages.length % 8 === 4 ? 'spawned' : 'any');
  }
  return stages.slice(0, count).map((stage, index) => ({
    stage,
    skipped: stage === 'any' ? Math.floor(draws[ROUND_LENGTH + index] * MOST_SKIPPED) : 0,
    // Most of a stage's work is over within a millisecond.
    delayMs: stage in LONGEST_MS ? draws[index] * LONGEST_MS[stage] : draws[index] ** 2 * USUAL_MS,
  }));
}

/** A timer is too coarse for the short delays, and blocking for the long ones would hold up the model. */
export function after(delayMs, act) {
  if (delayMs > USUAL_MS) return void setTimeout(() => act(), delayMs);
  setImmediate(() => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delayMs);
    act();
  });
}

export function stageOfFile(name) {
  if (name.endsWith('.backup')) return 'backup begun';
  if (name.startsWith('.cairn-') || name === 'replaced.txt') return 'edit begun';
  if (name.startsWith('moved-')) return 'move begun';
  return { 'linked.txt': 'edit in place begun', 'guarded.log': 'hook running', 'ran.log': 'command running' }[name];
}
