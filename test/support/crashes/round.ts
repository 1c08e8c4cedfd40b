// One round of the campaign: a home in the oldest format, a user at work, and a host that is killed again and again.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { copyFileSync, linkSync, rmSync, watch } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Client } from '../../../protocol/client.ts';
import { linkTo } from '../../../server/src/daemon/connect.ts';
import { copyRuntime } from '../../../server/src/daemon/runtime.ts';
import { MIGRATIONS } from '../../../server/src/ledger/migrations.ts';
import { afterTest } from '../cleanup.ts';
import { openLab, ROOT } from '../lab.ts';
import { checkEdited, checkEnd, checkFiles, checkKept, checkLedger } from './checks.ts';
import { after, stageOfFile, STARTING } from './instants.ts';
import { editedText, startModel, WINDOW } from './model.ts';
import { userOf } from './user.ts';

const RUNTIME = join(ROOT, 'dist/server');
const OLD_LEDGER = join(ROOT, 'test/fixtures/v1/cairn.db');

/** A client would start a host too, but could not tell its pid before it serves, nor leave it dead to be examined. */
function startHost({ home, variables }) {
  const child = spawn(process.execPath, [join(copyRuntime(RUNTIME, home), 'host.mjs'), home], { env: variables });
  child.stdin.on('error', () => {}).end(JSON.stringify({ variables }));
  const reason = text(child.stderr);
  const exit = once(child, 'exit');
  const kill = () => child.kill('SIGKILL');
  afterTest(() => (kill(), exit));
  const died = exit.then(async () => assert.ok(child.killed, `The host ended by itself. ${await reason}`));
  const open = linkTo({ home, runtime: RUNTIME, environment: { variables }, warn() {} });
  let links = 0;
  const client = new Client((onPatch, onRequest) =>
    links++ ? Promise.reject(new Error('Lost.')) : open(onPatch, onRequest),
  );
  return { kill, died, client, isKilled: () => child.killed, ready: Promise.race([once(child.stdout, 'data'), died]) };
}

async function openStagedLab(reach) {
  const logs = { 'guarded.log': '', 'hooked.log': '', 'ran.log': '' };
  const files = { ...logs, 'notes.txt': 'Notes\n', 'replaced.txt': editedText(0), 'linked.txt': editedText(0) };
  const lab = await openLab({ files });
  linkSync(lab.path('linked.txt'), lab.path('link.txt'));
  const local = {
    type: 'openai-compatible',
    base_url: await startModel(reach),
    models: { mock: { context_window: WINDOW } },
  };
  const hooks = {
    before_tool: [{ tools: 'run_command', command: 'echo >> guarded.log' }],
    after_tool: [{ tools: 'move_file', command: 'echo "$CAIRN_FILE" >> hooked.log' }],
  };
  lab.configure({ providers: { local }, hooks, compaction: { keep_last_turns: 1 }, memory: { extract_facts: false } });
  for (const folder of [lab.folder, lab.home]) {
    const watcher = watch(folder, (change, name) => {
      // Nothing writes to the log of an old ledger before its migration does.
      const stage = change === 'change' && name === 'cairn.db-wal' ? 'migration begun' : stageOfFile(name ?? '');
      if (stage) reach(stage);
    });
    afterTest(() => watcher.close());
  }
  return lab;
}

/** Kills a host at each instant, then lets the work end. */
export async function runRound(instants) {
  const stages = new EventEmitter();
  const reach = (stage) => [stage, 'any'].forEach((name) => stages.emit(name));
  const lab = await openStagedLab(reach);
  const ledger = join(lab.home, 'cairn.db');
  const old = checkLedger(OLD_LEDGER);
  copyFileSync(OLD_LEDGER, ledger);
  let { events } = old;
  let serving;
  let isLast = false;

  async function call(method, params) {
    const commandId = randomUUID();
    for (;;) {
      if (!serving || serving.isKilled()) await once(stages, 'resumed');
      const host = serving;
      try {
        return await host.client.call(method, { commandId, ...params });
      } catch (error) {
        if (!host.isKilled()) throw error;
      }
    }
  }
  const { kept, work } = userOf(lab.workspace, call, reach);
  const working = work(() => isLast);

  /** Nothing is sent again before the new host has shown all that the last one acknowledged. */
  async function resume(host, arm) {
    await host.ready;
    host.client.listen({
      patch: ({ patches }) => patches.some(({ item }) => item?.status === 'done') && reach('result shown'),
    });
    await host.client.call('host/status', {});
    await checkKept(host.client, kept);
    checkEdited(lab, 'linked.txt', kept);
    arm?.();
    serving = host;
    reach('resumed');
  }

  async function crash({ stage, skipped, delayMs }) {
    if (stage === 'migration begun' && checkLedger(ledger).version > old.version) {
      // The last kill came too late to stop it.
      for (const end of ['-wal', '-shm']) rmSync(ledger + end, { force: true });
      copyFileSync(OLD_LEDGER, ledger);
    }
    const host = startHost(lab);
    let reached = 0;
    const arm = () => stages.on(stage, () => reached++ === skipped && after(delayMs, host.kill));
    if (STARTING.includes(stage)) {
      arm();
      reach('spawned');
    } else await resume(host, arm);
    await Promise.race([host.died, working]);
    stages.removeAllListeners(stage);
    await host.client.close();
    ({ events } = checkLedger(ledger, events));
    checkFiles(lab, kept);
  }

  let last = 'no crash';
  try {
    for (const [index, instant] of instants.entries()) {
      last += `, or instant ${index + 1}`;
      await crash(instant);
      last = `instant ${index + 1} (${instant.delayMs.toFixed(2)} ms after "${instant.stage}")`;
    }
    isLast = true;
    const host = startHost(lab);
    await resume(host);
    await working;
    await checkEnd(lab, host.client, kept);
    host.kill();
    await host.died;
    assert.equal(checkLedger(ledger, events).version, MIGRATIONS.length);
    assert.deepEqual(checkLedger(`${ledger}.v${old.version}.backup`), old);
  } catch (cause) {
    throw new Error(`After ${last}: ${cause.message}`, { cause });
  }
}
