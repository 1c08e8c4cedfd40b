// Repositories to run jobs in, a runner, and a CI system's callback.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHmac, timingSafeEqual } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as tick } from 'node:timers/promises';
import { runInNewContext } from 'node:vm';
import { afterTest } from './cleanup.ts';
import { startCairn } from './cli.ts';
import { blocksOf } from './manual.ts';
import { writeFiles } from './scratch.ts';

export const KEY = 'runner-key-0123456789';

export function git(folder, ...args) {
  const settings = ['-c', 'user.name=Test', '-c', 'user.email=test@localhost', '-c', 'init.defaultBranch=main'];
  const env = { PATH: process.env.PATH };
  return execFileSync('git', [...settings, ...args], { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** Makes the repository if need be, and gives the commit's id. */
export function commit(folder, files) {
  mkdirSync(folder, { recursive: true });
  writeFiles(folder, files);
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Change']]) git(folder, ...args);
  return git(folder, 'rev-parse', 'HEAD');
}

export const clonesOf = ({ home }) => (existsSync(`${home}-jobs`) ? readdirSync(`${home}-jobs`) : []);

/** The process that sweeps after a crash is not our child, so this polls. */
export async function swept(lab) {
  while (clonesOf(lab).length > 0) await tick(20);
}

export function stop({ child, done }, signal = 'SIGTERM') {
  child.kill(signal);
  return done;
}

/** It answers 200, unless `answers` holds a `[status, headers]`. `verdict(id)` checks its signature, as the manual does. */
export async function startCallback() {
  const [answers, requests, events] = [[], [], new EventEmitter()];
  async function answer(request, response) {
    const body = Buffer.concat(await request.toArray()).toString();
    const [status, headers] = answers.shift() ?? [200];
    requests.push({
      path: request.url,
      id: request.headers['x-cairn-delivery'],
      headers: request.headers,
      body,
      status,
    });
    response.writeHead(status, headers).end();
    events.emit('request');
  }
  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());

  async function verdict(jobId) {
    const find = () => requests.find(({ id, status }) => id === jobId && status === 200);
    while (!find()) await once(events, 'request');
    const { headers, body } = find();
    const isGenuine = runInNewContext(`(${blocksOf('docs/runner.md', 'js')[0]})`, {
      Buffer,
      createHmac,
      timingSafeEqual,
    });
    assert.deepEqual([isGenuine({ headers }, body, KEY), isGenuine({ headers }, `${body} `, KEY)], [true, false]);
    return JSON.parse(body);
  }
  return { origin: `http://127.0.0.1:${server.address().port}`, answers, requests, verdict };
}

export async function startRunner(lab, args, variables = { CAIRN_RUNNER_KEY: KEY }) {
  const runner = startCairn(lab, ['runner', '--port', '0', ...args], { variables });
  const ended = runner.done.then(({ stderr }) => [new Error(stderr)]);
  const [first] = await Promise.race([once(runner.child.stdout, 'data'), ended]);
  if (first instanceof Error) throw first;
  const url = first.toString().trim();
  async function post(body, headers = {}) {
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    const response = await fetch(`${url}/run`, {
      method: 'POST',
      headers: { 'X-Internal-Key': KEY, ...headers },
      body: text,
    });
    return { status: response.status, ...(await response.json()) };
  }
  return { ...runner, url, post };
}
