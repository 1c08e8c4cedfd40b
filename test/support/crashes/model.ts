// The campaign's model. A reply depends on the request alone, since a crash may repeat a request or cut it short.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterTest } from '../cleanup.ts';
import { call, chunk, DONE, edit, event, read, shell, write } from '../model-server.ts';
import { RULES } from '../providers/rules.ts';

export const WINDOW = 100_000;
/** It tells a summary that the user asked for from an automatic one. */
export const FOCUS = 'the numbers of the tasks';

const FILLER = 'A line that no edit touches.\n';

/** An edited file after so many tasks. It is long, so that writing it takes time. */
export function editedText(tasks) {
  const edits = Array.from({ length: tasks }, (_, index) => `Edit ${index + 1}\n`);
  return `${edits.join('')}END\n${FILLER.repeat(4000)}`;
}

export const createdText = (task) => `File ${task}\n${FILLER.repeat(100)}`;

const callsOf = (task) => [
  read('notes.txt'),
  edit('replaced.txt', 'END', `Edit ${task}\nEND`),
  edit('linked.txt', 'END', `Edit ${task}\nEND`),
  write(`new-${task}.txt`, createdText(task)),
  call('move_file', { path: `new-${task}.txt`, new_path: `moved-${task}.txt` }),
  shell(`echo ${task} >> ran.log; echo up; sleep 0.02`),
  shell(`echo ${task} >> denied.log`),
  call('ask_user', { question: `Question ${task}?` }),
];

function replyTo({ messages, tools }) {
  if (!tools) return { text: 'A summary.' };
  const at = messages.findLastIndex(({ role, content }) => role === 'user' && /^(Task|Queued) \d+\./.test(content));
  const [, kind, task] = /^(\w+) (\d+)/.exec(messages[at].content);
  if (kind === 'Queued') return { text: `Noted ${task}.` };
  const step = messages.slice(at).filter(({ role }) => role === 'tool').length;
  const next = callsOf(task)[step];
  if (!next) return { text: `Done ${task}.`, usage: { prompt_tokens: WINDOW * 0.9, completion_tokens: 1 } };
  const spelled = { name: next.name, arguments: JSON.stringify(next.args) };
  return { text: `Step ${step}.`, calls: [{ index: 0, id: `call_${task}_${step}`, function: spelled }] };
}

/** Gives its URL. It refuses a history that a provider would refuse, which fails the run. */
export async function startModel(reach) {
  async function answer(request, response) {
    if (request.method === 'GET') return void response.end('{"data":[{"id":"mock"}]}');
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    RULES['openai-compatible'](body);
    const { text, calls, usage } = replyTo(body);
    const isRequested = body.messages.some(({ content }) => content?.includes(FOCUS));
    reach(body.tools ? 'model asked' : isRequested ? 'summary asked' : 'automatic summary asked');
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(chunk({ content: text }));
    if (calls) response.write(chunk({ tool_calls: calls }));
    response.end(chunk({}, calls ? 'tool_calls' : 'stop') + (usage ? event({ choices: [], usage }) : '') + DONE);
    if (calls) reach('call sent');
  }
  const server = createServer({ noDelay: true }, (request, response) => {
    answer(request, response).catch(({ message }) =>
      response.writeHead(400).end(JSON.stringify({ error: { message } })),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/v1`;
}
