// What a step costs late in a session and beside other runs, what a checkpoint costs, and whether memory stays flat.
// Run it with `npm run bench`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { takeSnapshot } from '../../server/src/checkpoints/shadow.ts';
import { findProgram } from '../../server/src/workspace/programs.ts';
import { afterTest } from '../support/cleanup.ts';
import { openLab, watch } from '../support/lab.ts';
import { median } from '../support/median.ts';
import { chunk, DONE } from '../support/model-server.ts';
import { hostPid } from '../support/processes.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';

const range = (length) => [...Array(length).keys()];
const mean = (all) => all.reduce((sum, it) => sum + it, 0) / all.length;
const against = (name, figure, base, unit = 'ms') =>
  console.log(
    `      ${name}: ${figure.toFixed(1)} against ${base.toFixed(1)} ${unit} (${(figure / base).toFixed(2)}×)`,
  );

const FILES = Object.fromEntries(range(200).map((at) => [`f${at}.ts`, `export const a${at} = ${at};\n`.repeat(30)]));

/**
 * A model that keeps no request. As `local/reader` it reads `reads` files and answers. As `local/talker` it sends 100
 * deltas a second until it is stopped. A step lasts from the end of a reply to the first byte of the next request.
 */
async function openReadingLab() {
  let [left, ended, steps] = [0, 0, []];
  const sent = { deltas: 0 };
  const server = createServer({ noDelay: true }, (request, response) => void answer(request, response));

  async function answer(request, response) {
    const arrived = performance.now();
    const [start] = await request.toArray();
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    if (start?.includes('"model":"talker"')) {
      const pace = setInterval(() => response.write(chunk({ content: `word${sent.deltas++} ` })), 10);
      return void response.on('close', () => clearInterval(pace));
    }
    if (ended) steps.push(arrived - ended);
    const call = { name: 'read_file', arguments: JSON.stringify({ path: `f${left % 200}.ts` }) };
    const reply =
      left-- > 0
        ? chunk({ tool_calls: [{ index: 0, id: `c${left}`, function: call }] }, 'tool_calls')
        : chunk({ content: 'Done.' }, 'stop');
    ended = performance.now();
    response.end(reply + DONE);
  }

  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());
  const models = { reader: { context_window: 10_000_000 }, talker: { context_window: 10_000_000 } };
  const local = { type: 'openai-compatible', base_url: `http://127.0.0.1:${server.address().port}/v1`, models };
  const config = { model: 'local/reader', providers: { local }, tool_policy: { max_tool_iterations: 2000 } };
  const lab = await openLab({ files: FILES, config });
  const client = lab.connect();

  /** Gives what each step took, in a new session that a client follows. */
  async function read(reads) {
    [left, ended, steps] = [reads, 0, []];
    const { sessionId, stop } = await lab.start({}, client);
    const following = watch(client, sessionId);
    assert.equal((await stop()).outcome, 'completed');
    following.stop();
    assert.equal(steps.length, reads);
    return steps;
  }
  return { lab, client, read, sent };
}

describe('a step', () => {
  it('late in a session', async () => {
    const { read } = await openReadingLab();
    await read(200);
    const steps = await read(1020);
    against('step 1,000 against step 50', median(steps.slice(980)), median(steps.slice(30, 70)));
  });

  it('beside 50 runs that each stream 100 deltas a second', async () => {
    const { lab, client, read, sent } = await openReadingLab();
    await read(200);
    const alone = await read(300);
    for (const _ of range(50)) {
      const { sessionId } = await lab.start({ model: 'local/talker' }, client);
      await watch(client, sessionId).until(({ items }) => items.some(({ text }) => text.includes('word')));
    }
    const [began, before] = [performance.now(), sent.deltas];
    const beside = await read(300);
    const rate = ((sent.deltas - before) * 1000) / (performance.now() - began);
    assert.equal((await client.call('host/status', {})).runs, 50);
    console.log(`      ${rate.toFixed(0)} deltas a second`);
    against('beside them against alone, the median', median(beside), median(alone));
    against('the mean', mean(beside), mean(alone));
  });
});

describe('the host', () => {
  it('over 1,000 runs', async () => {
    const { lab, read } = await openReadingLab();
    const resident = () => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(hostPid(lab.home))])) / 1024;
    const sizes = [];
    for (const run of range(1000)) {
      await read(2);
      if (run % 10 === 9) sizes.push(resident());
    }
    const hundreds = range(10).map((at) => median(sizes.slice(at * 10, at * 10 + 10)));
    console.log(`      resident MiB in each hundred runs: ${hundreds.map((size) => size.toFixed(0)).join(' ')}`);
  });
});

describe('a checkpoint', () => {
  it('of 50,000 files, one of which has changed', async () => {
    const [workTree, home] = [scratchFolder(), scratchFolder()];
    writeFiles(workTree, Object.fromEntries(range(50_000).map((at) => [`d${at % 500}/f${at}.ts`, `// ${at}\n`])));
    const git = (...args) => execFileSync('git', args, { cwd: workTree, env: { PATH: process.env.PATH } });
    git('init', '-q');
    git('add', '.');
    git('-c', 'user.name=Bench', '-c', 'user.email=bench@example.invalid', '-c', 'gc.auto=0', 'commit', '-qm', 'Start');
    const program = findProgram('git', { PATH: process.env.PATH }, workTree);
    const place = { program, folder: join(home, 'shadow'), workTree, signal: new AbortController().signal };
    let tree;
    const tasks = [async () => ({ tree } = await takeSnapshot(place, home, tree)), () => git('status', '--short')];
    const times = tasks.map(() => []);
    for (const round of range(16)) {
      const before = tree;
      writeFiles(workTree, { 'd0/f0.ts': `// round ${round}\n` });
      for (const [at, task] of tasks.entries()) {
        const began = performance.now();
        await task();
        times[at].push(performance.now() - began);
      }
      assert.notEqual(tree, before);
    }
    console.log(`      the first: ${(times[0][0] / 1000).toFixed(1)} s`);
    against('a later one against git status', ...times.map((all) => median(all.slice(1))));
  });
});
