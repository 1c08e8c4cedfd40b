// The host in the test's own process, where it can be given a clock.
import { EventEmitter, once } from 'node:events';
import { duplexPair } from 'node:stream';
import { rgPath } from '@vscode/ripgrep';
import { Client } from '../../protocol/client.ts';
import { openLink } from '../../server/src/daemon/link.ts';
import { createHost } from '../../server/src/host.ts';
import { afterTest } from './cleanup.ts';

/** Time passes only when it is `set`. */
export function stillClock(start) {
  let now = Date.parse(start);
  const sleepers = new Set();
  const changes = new EventEmitter();
  return {
    now: () => now,
    until: (time, signal) =>
      new Promise((wake, fail) => {
        signal.throwIfAborted();
        if (time <= now) return wake();
        const abort = () => sleepers.delete(sleeper) && fail(signal.reason);
        const sleeper = { time, wake: () => (signal.removeEventListener('abort', abort), wake()) };
        sleepers.add(sleeper);
        signal.addEventListener('abort', abort);
        changes.emit('sleep');
      }),
    set(time) {
      now = typeof time === 'string' ? Date.parse(time) : time;
      for (const sleeper of sleepers) if (sleeper.time <= now && sleepers.delete(sleeper)) sleeper.wake();
    },
    /** Resolves once this many loops have nothing to do but wait for a time. */
    async asleep(count) {
      while (sleepers.size < count) await once(changes, 'sleep');
    },
  };
}

/** It has the lab's home, so the lab must not start a host of its own. A fault that it logs fails the test. */
export function clockedHost(lab, clock) {
  const faults = [];
  const log = { info() {}, warn() {}, error: (...said) => faults.push(said) };
  const environment = { variables: lab.variables, ripgrep: rgPath };
  let host;
  const running = {
    start() {
      host = createHost({ home: lab.home, version: '0', environment, idleMs: 2 ** 30, log, clock });
      running.client = running.connect();
    },
    connect: (lent = environment) =>
      new Client(async (onPatch) => {
        const [ours, theirs] = duplexPair();
        theirs.once('close', () => ours.destroy());
        host.accept(theirs);
        const link = await openLink(Object.assign(ours, { ref() {}, unref() {} }), { initialization: {}, onPatch });
        await link.request('client/lend', { environment: lent });
        return link;
      }),
    call: (...given) => running.client.call(...given),
    stop: () => host.stop(),
  };
  running.start();
  afterTest(async () => {
    await running.stop();
    if (faults.length > 0) throw new Error(faults[0][0], { cause: faults[0][1] });
  });
  return running;
}
