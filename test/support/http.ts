// A lab whose host serves HTTP on a free port of loopback.
import { request } from 'node:http';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { openLab, shareHost } from './lab.ts';

export const OWNER_TOKEN = 'the-owner-of-this-lab';

/** `shareHost` for a suite of `openServer`. */
export const shareServer = () => shareHost({ CAIRN_TOKEN: OWNER_TOKEN });

/** `send` makes a request, with the owner's token unless `token` is another or null. A `body` that is no string or stream is JSON. */
export async function openServer({ variables, ...options } = {}) {
  const lab = await openLab({ ...options, variables: { CAIRN_TOKEN: OWNER_TOKEN, ...variables } });
  const client = lab.connect();
  const { url } = await client.call('http/start', { port: 0, workspace: lab.workspace });
  function send(path, { token = OWNER_TOKEN, body, headers, method = body ? 'POST' : 'GET', ...rest } = {}) {
    const text = typeof body === 'string' || body instanceof ReadableStream ? body : JSON.stringify(body);
    const all = { ...(token && { authorization: `Bearer ${token}` }), 'content-type': 'application/json', ...headers };
    return fetch(url + path, { method, headers: all, body: text, ...rest });
  }
  return {
    lab,
    client,
    url,
    send,
    tokenWith: async (...scopes) => (await client.call('token/create', { name: crypto.randomUUID(), scopes })).secret,
  };
}

/** An error's status and code, such as "404 not_found". */
export const refusal = async (response) => `${response.status} ${(await response.json()).error?.code}`;

/** The status of a request with headers that `fetch` would not send. It sends no body, whatever they promise. */
export function statusWith(url, headers, method = 'GET') {
  return new Promise((resolve, reject) => {
    const sent = request(url, { method, headers, agent: false }, ({ statusCode }) => {
      resolve(statusCode);
      sent.destroy();
    });
    sent.on('error', reject).flushHeaders();
  });
}

/** The server-sent events in a stream of bytes, each with its `data` parsed. */
export async function* eventsOf(body) {
  for await (const event of body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()))
    yield { ...event, data: JSON.parse(event.data) };
}
