// An MCP server on stdio that misbehaves to order. It has no SDK, which would refuse to. Its argument is a JSON file.
import { appendFileSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const plan = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const { tools = [], results = {}, pageSize = Infinity } = plan;
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const said = (text) => ({ content: [{ type: 'text', text }] });
const asked = new Map();

appendFileSync(`${process.argv[2]}.pids`, `${process.pid}\n`);
if (plan.stubborn) setInterval(() => {}, 1000);
if (plan.noisy) process.stderr.write(`${'x'.repeat(2 ** 20)}\nThe token is ${process.env.TOKEN}\n`);

function page({ cursor = '0' }) {
  const end = Number(cursor) + pageSize;
  const nextCursor = end < tools.length ? String(end) : plan.endless ? cursor : undefined;
  return { tools: tools.slice(Number(cursor), end), nextCursor };
}

async function call({ name, arguments: input, _meta: meta }) {
  if (name === 'crash') process.exit(3);
  if (name === 'hang') {
    send({ method: 'notifications/progress', params: { ...meta, progress: 1, total: 2, message: 'Halfway' } });
    return new Promise(() => {});
  }
  if (name === 'grow') {
    tools.push({ name: 'grown', inputSchema: { type: 'object' } });
    send({ method: 'notifications/tools/list_changed' });
  }
  if (name === 'ask') {
    const id = `q${asked.size}`;
    send({ id, method: 'elicitation/create', params: input });
    return said(JSON.stringify(await new Promise((resolve) => asked.set(id, resolve))));
  }
  return results[name] ?? said(name === 'env' ? String(process.env[input.name]) : `${name} ${JSON.stringify(input)}`);
}

async function answer({ id, method, params = {}, result }) {
  if (plan.noisy) process.stdout.write('Listening…\n{"level":"info"}\n');
  if (!method) return asked.get(id)(result);
  if (method === 'notifications/cancelled') appendFileSync(`${process.argv[2]}.cancelled`, 'yes');
  const serverInfo = { name: 'fixture', version: '1' };
  if (method === 'initialize' && !plan.silent)
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  if (method === 'tools/list') send({ id, result: page(params) });
  if (method === 'tools/call' && plan.errors?.[params.name]) send({ id, error: plan.errors[params.name] });
  else if (method === 'tools/call') send({ id, result: await call(params) });
}

createInterface({ input: process.stdin }).on('line', (line) => void answer(JSON.parse(line)));
