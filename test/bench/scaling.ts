// Whether the host's time and memory grow faster than its input. Run it with `npm run bench`, or name some of its rows.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { linesOf } from '../support/archive.ts';
import { mochaHooks } from '../support/cleanup.ts';
import { openLab } from '../support/lab.ts';
import { median } from '../support/median.ts';
import { calls, edit, read } from '../support/model-server.ts';
import { hostPid } from '../support/processes.ts';
import { runFlow } from '../support/workflows.ts';

const ROUNDS = 5;
const USAGE = { inputTokens: 1, outputTokens: 1 };

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const sentence = (at) => times(12, (word) => `w${(at * 31 + word * 977) % 5000}x`).join(' ');
const completed = ({ outcome, error }) => assert.equal(outcome, 'completed', error?.message);

/** Each turn is a prompt, a call, its result, a reply and the end. */
function exportOf(count) {
  const reply = (part) => ({
    type: 'reply',
    model: 'a/b',
    origin: 'a/b',
    parts: [part],
    truncated: false,
    usage: USAGE,
  });
  const events = times(Math.ceil(count / 5), (turn) => [
    { type: 'prompt', text: sentence(turn) },
    reply({ type: 'call', id: 'c', name: 'read_file', arguments: '{"path":"a"}' }),
    { type: 'result', callId: `e${turn * 5 + 1}.0`, status: 'done', text: sentence(turn + 1) },
    reply({ type: 'text', text: sentence(turn + 2) }),
    { type: 'end', outcome: 'completed' },
  ])
    .flat()
    .map((event, at) => ({
      ...event,
      id: `e${at}`,
      parent: at > 0 ? `e${at - 1}` : null,
      runId: `r${Math.floor(at / 5)}`,
      time: '2027-01-31T09:00:00Z',
    }));
  const document = { format: 'cairn-session', version: 1, session: { title: 'A', usage: USAGE }, events, blobs: {} };
  return Buffer.from(JSON.stringify(document)).toString('base64');
}

/** `prepare` makes an input of some size, and gives the work that is timed. */
const ROWS = {
  config: {
    usual: 300,
    unit: 'models',
    prepare(lab, client, size) {
      const models = Object.fromEntries(times(size, (at) => [`m${at}`, { model_id: `id${at}`, policy: 'precise' }]));
      lab.configure({ providers: { local: { type: 'openai-compatible', base_url: lab.model.url, models } } });
      return async () => assert.ok((await client.call('config/validate', {})).valid);
    },
  },
  workflow: {
    usual: 20,
    unit: 'steps',
    prepare(lab, client, size) {
      lab.write({ a: 'a\n' });
      const step = (at) => ({
        id: `s${at}`,
        tool: 'read_file',
        with: { path: 'a' },
        when: at === 0 || `steps.s${at - 1}.status == "done"`,
      });
      const source = stringify({ steps: times(size, step) });
      return async () => completed(await runFlow(lab, source, {}, client));
    },
  },
  foreach: {
    usual: 100,
    unit: 'items',
    prepare(lab, client, size) {
      lab.write({ a: 'a\n' });
      const source = stringify({ steps: [{ foreach: times(size, sentence), tool: 'read_file', with: { path: 'a' } }] });
      return async () => completed(await runFlow(lab, source, {}, client));
    },
  },
  'session-import': {
    usual: 1000,
    unit: 'events',
    prepare({ workspace }, client, size) {
      const data = exportOf(size);
      return () => client.call('session/import', { workspace, data });
    },
  },
  'session-export': {
    usual: 1000,
    unit: 'events',
    async prepare({ workspace }, client, size) {
      const { id: sessionId } = await client.call('session/import', { workspace, data: exportOf(size) });
      return () => client.call('session/export', { sessionId });
    },
  },
  'memory-import': {
    usual: 2000,
    unit: 'lines',
    prepare({ workspace }, client, size) {
      const text = linesOf(times(size, sentence));
      return async () => assert.equal((await client.call('memory/import', { workspace, text })).imported, size);
    },
  },
  frame: {
    usual: 4000,
    unit: 'KB',
    prepare(_lab, client, size) {
      const padding = 'x'.repeat(size * 1000);
      return () => client.request('host/status', { padding });
    },
  },
  prompt: {
    usual: 300,
    unit: 'KB',
    prepare(lab, client, size) {
      const models = { mock: { context_window: 10_000_000 } };
      lab.configure({ providers: { local: { type: 'openai-compatible', base_url: lab.model.url, models } } });
      lab.model.script('Done.');
      const prompt = times(size * 12, sentence).join('\n');
      return async () => completed(await (await lab.start({ prompt }, client)).stop());
    },
  },
  'read-and-edit': {
    usual: 20_000,
    unit: 'lines',
    prepare(lab, client, size) {
      lab.write({ a: `${times(size, sentence).join('\n')}\nold\n` });
      lab.model.script(calls(read('a')), calls(edit('a', 'old', 'new')), 'Done.');
      return async () => {
        completed(await (await lab.start({ approveAll: true }, client)).stop());
        assert.ok(lab.read('a').endsWith('new\n'));
      };
    },
  },
};

/** In MB. Only Linux tells of another process's. */
function peakMemoryOf(pid) {
  const status = `/proc/${pid}/status`;
  return existsSync(status) ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync(status, 'utf8'))[1]) / 1024 : NaN;
}

/** In a host of its own, which has loaded its code for the smallest input. Memory is what the first round adds to its peak. */
async function measure(row, size) {
  try {
    const lab = await openLab();
    const client = lab.connect();
    async function time(amount) {
      const work = await row.prepare(lab, client, amount);
      const began = performance.now();
      await work();
      return performance.now() - began;
    }
    await time(1);
    // What any input costs is left out, as it would hide growth.
    const fixed = Math.min(await time(1), await time(1), await time(1));
    const before = peakMemoryOf(hostPid(lab.home));
    const durations = [await time(size)];
    const megabytes = peakMemoryOf(hostPid(lab.home)) - before;
    while (durations.length < ROUNDS) durations.push(await time(size));
    return { ms: median(durations) - fixed, megabytes };
  } finally {
    await mochaHooks.afterEach();
  }
}

const wanted = process.argv.slice(2);
const cell = ({ ms, megabytes }) => `${ms.toFixed(0).padStart(6)} ms ${megabytes.toFixed(0).padStart(4)} MB`;
console.log(`${'Input'.padEnd(32)}${'Usual size'.padStart(17)}${'Ten times'.padStart(18)}   Growth of time`);
for (const [name, row] of Object.entries(ROWS)) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  const [usual, large] = [await measure(row, row.usual), await measure(row, row.usual * 10)];
  const label = `${name}, ${row.usual.toLocaleString('en')} ${row.unit}`;
  console.log(`${label.padEnd(32)}${cell(usual)} ${cell(large)}   ${(large.ms / usual.ms).toFixed(1)}×`);
}
