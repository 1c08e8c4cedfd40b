// A scripted model on loopback, speaking streamed OpenAI chat completions. It fails on a request too many.
import { once } from 'node:events';
import { createServer } from 'node:http';

export const DONE = 'data: [DONE]\n\n';
export const event = (fields) => `data: ${JSON.stringify({ id: 'c', object: 'chat.completion.chunk', ...fields })}\n\n`;
export const chunk = (delta, finish = null) => event({ choices: [{ index: 0, delta, finish_reason: finish }] });

export const call = (name, args) => ({ name, args });
export const calls = (...list) => ({ calls: list });
export const read = (path) => call('read_file', { path });
export const edit = (path, from, to) => call('edit_file', { path, old_text: from, new_text: to });
export const write = (path, content) => call('write_file', { path, content });
export const shell = (command) => call('run_command', { command });
export const append = (block, content) => call('core_memory_append', { block, content });
export const replace = (block, from, to) => call('core_memory_replace', { block, old_content: from, new_content: to });
export const insert = (content) => call('archival_memory_insert', { content });

/** A promise with `open()`. Put one in a reply's `text` or `raw` list, and the stream stops there until it opens. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers();
  return Object.assign(promise, { open: resolve });
}

function* writes({ reasoning, text = [], calls: list = [], usage }, turn) {
  if (reasoning) yield chunk({ reasoning_content: reasoning });
  for (const piece of [text].flat()) yield typeof piece === 'string' ? chunk({ content: piece }) : piece;
  for (const [index, { name, args }] of list.entries()) {
    const spelled = { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) };
    yield chunk({ tool_calls: [{ index, id: `call_${turn}_${index}`, type: 'function', function: spelled }] });
  }
  yield chunk({}, list.length > 0 ? 'tool_calls' : 'stop');
  yield event({ choices: [], usage: usage ?? { prompt_tokens: 100, completion_tokens: 10 } });
  yield DONE;
}

/**
 * A reply is a string, `{ reasoning, text, calls, usage }`, `{ raw, status, headers, hold, drop }` for exact writes,
 * or a function from the request to one of those. `hold` leaves the socket open at the end, and `drop` breaks it.
 */
export async function startModelServer(...first) {
  const replies = first;
  const requests = [];
  const server = createServer({ noDelay: true }, (request, response) => void answer(request, response));

  async function answer(request, response) {
    if (request.method === 'GET' && request.url.endsWith('/models')) {
      response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ data: [{ id: 'mock' }, { id: 'other' }] }));
      return;
    }
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const seen = { ...body, headers: request.headers, closed: once(response, 'close') };
    const turn = requests.push(seen);
    const next = replies.shift() ?? { status: 400, raw: ['{"error":{"message":"The script has no more replies."}}'] };
    const given = typeof next === 'function' ? await next(seen) : next;
    const reply = typeof given === 'string' ? { text: given } : given;
    const type = reply.status >= 400 ? 'application/json' : 'text/event-stream';
    response.writeHead(reply.status ?? 200, { 'content-type': type, ...reply.headers });
    for (const piece of reply.raw ?? writes(reply, turn)) {
      await (typeof piece === 'string' ? new Promise((resolve) => response.write(piece, resolve)) : piece);
    }
    if (reply.drop) response.destroy();
    else if (!reply.hold) response.end();
  }

  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    url: `http://127.0.0.1:${port}/v1`,
    /** Each request's body, with its `headers`, and `closed`, which resolves when its response is over. */
    requests,
    script: (...more) => replies.push(...more),
    /** What the latest request told the model of each tool call. */
    toolResults: () =>
      requests
        .at(-1)
        .messages.filter(({ role }) => role === 'tool')
        .map(({ content }) => content),
    /** After `close`, at the same address. */
    reopen: () => once(server.listen(port, '127.0.0.1'), 'listening'),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
