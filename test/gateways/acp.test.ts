import assert from 'node:assert/strict';
import { Readable, Writable } from 'node:stream';
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { client as acpClient, ndJsonStream } from '@agentclientprotocol/sdk';
import { openAcpx, textOf } from '../support/acpx.ts';
import { afterTest } from '../support/cleanup.ts';
import { CAIRN } from '../support/cli.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { openMediaLab, wav } from '../support/media-provider.ts';
import { call, calls, chunk, DONE, edit, gate, read, shell, write } from '../support/model-server.ts';
import { IMAGES } from '../support/samples.ts';

const files = { 'a.txt': 'one\ntwo\n' };

/** The SDK's client. `asked()` gives the agent's next request, with its `signal` and an `answer` function. */
async function openEditor(lab, clientCapabilities = {}) {
  const child = spawn(process.execPath, [CAIRN, 'acp'], { env: lab.variables, stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(child, 'close');
  afterTest(() => (child.kill('SIGKILL'), exited));
  const [updates, requests, events] = [[], [], new EventEmitter()];
  const take = ({ params, signal }) =>
    new Promise((answer) => (requests.push({ ...params, signal, answer }), events.emit('more')));
  const { agent } = acpClient()
    .onNotification('session/update', ({ params }) => void (updates.push(params.update), events.emit('more')))
    .onRequest('session/request_permission', take)
    .onRequest('elicitation/create', take)
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  await agent.request('initialize', { protocolVersion: 1, clientCapabilities });
  async function until(find) {
    for (let found; ; await once(events, 'more')) if ((found = find())) return found;
  }
  return {
    agent,
    updates,
    until,
    asked: () => until(() => requests.shift()),
    update: (kind) => until(() => updates.findLast(({ sessionUpdate }) => sessionUpdate === kind)),
    leave: () => (child.stdin.end(), exited),
    async open(method = 'session/new', params = {}) {
      const session = { ...params, ...(await agent.request(method, { cwd: lab.folder, mcpServers: [], ...params })) };
      const { sessionId } = session;
      const block = (it) => (typeof it === 'string' ? { type: 'text', text: it } : it);
      const prompt = async (...blocks) =>
        (await agent.request('session/prompt', { sessionId, prompt: blocks.map(block) })).stopReason;
      return { ...session, prompt };
    },
  };
}

const choose = (optionId) => ({ outcome: { outcome: 'selected', optionId } });

describe('cairn acp, with acpx', () => {
  it('streams a run, and asks for an edit with its diff', async () => {
    const replies = [
      { reasoning: 'Hm.', ...calls(read('a.txt')) },
      calls(edit('a.txt', 'two', '2')),
      { text: ['Do', 'ne.'] },
    ];
    const lab = await openLab({ files, replies });
    const { status, text, updates, permissions, stopReason } = await openAcpx(lab).exec('Go.', { approve: true });
    assert.deepEqual(
      [status, text, textOf(updates, 'agent_thought_chunk'), stopReason],
      [0, 'Done.', 'Hm.', 'end_turn'],
    );
    assert.equal(textOf(updates, 'user_message_chunk'), '');
    const diff = [{ type: 'diff', path: lab.path('a.txt'), oldText: 'one\ntwo\n', newText: 'one\n2\n' }];
    const [{ toolCall, options }] = permissions;
    assert.deepEqual(
      [toolCall.content, options.map(({ kind }) => kind)],
      [diff, ['allow_once', 'allow_always', 'reject_once']],
    );
    const steps = updates.filter(({ toolCallId }) => toolCallId === toolCall.toolCallId);
    assert.deepEqual(
      [steps[0].sessionUpdate, steps[0].kind, steps.at(-1).status, steps.at(-1).content],
      ['tool_call', 'edit', 'completed', diff],
    );
    assert.equal(lab.read('a.txt'), 'one\n2\n');
  });

  it("lists another client's session, answers its wait only when attached, and goes on with it", async () => {
    const lab = await openLab({
      files,
      replies: [calls(write('b.txt', 'b')), 'Written.', calls(shell('touch c')), 'Denied.'],
    });
    const { client, sessionId, stop } = await lab.start();
    const { wait } = await stop();
    const acpx = openAcpx(lab);
    const { messages } = await acpx.run(['sessions', 'list']);
    assert.deepEqual(
      messages[0].sessions.map((it) => [it.sessionId, it.title, it.cwd]),
      [[sessionId, 'Go.', lab.folder]],
    );

    const session = await acpx.open(sessionId);
    assert.equal((await client.call('wait/list', {})).items[0].id, wait.id);
    assert.match((await session.prompt('/attach', { approve: true })).text, /Written\.$/);
    assert.equal(lab.read('b.txt'), 'b');
    assert.match((await session.prompt('More.')).text, /Denied\.$/);
    assert.match(lab.model.toolResults().at(-1), /denied/i);
  }).timeout(60_000);
});

describe('cairn acp', () => {
  shareHost();

  it('withdraws a request that another client answered, and shows what that client does next', async () => {
    const lab = await openLab({ files, replies: [calls(edit('a.txt', 'two', '2')), 'Done.', 'Hello.'] });
    const [editor, other] = [await openEditor(lab), lab.connect()];
    const { sessionId, prompt } = await editor.open();
    assert.deepEqual((await other.call('session/list', {})).items, []);
    const turn = prompt('Go.');
    const request = await editor.asked();
    const withdrawn = once(request.signal, 'abort');
    await other.call('wait/answer', { waitId: (await other.call('wait/list', {})).items[0].id, decision: 'approve' });
    await withdrawn;
    request.answer(choose('deny'));
    assert.deepEqual([await turn, lab.read('a.txt')], ['end_turn', 'one\n2\n']);

    await other.call('run/start', { sessionId, prompt: 'From elsewhere.' });
    await editor.until(() => textOf(editor.updates) === 'Done.Hello.');
    assert.equal(textOf(editor.updates, 'user_message_chunk'), 'From elsewhere.');
    assert.equal((await other.call('session/list', {})).items[0].id, sessionId);
  });

  it('cancels a stream and a waiting call, but lets a run outlive the editor and the host, and loads it whole', async () => {
    const many = calls(...Array.from({ length: 110 }, () => read('a.txt')));
    const replies = [{ text: ['Wor', gate()] }, calls(shell('touch x')), many, calls(write('b.txt', 'b')), 'Done.'];
    const lab = await openLab({ files, replies });
    const editor = await openEditor(lab);
    const { sessionId, prompt } = await editor.open();
    for (const reached of [() => editor.update('agent_message_chunk'), editor.asked]) {
      const turn = prompt('Stop me. ');
      await reached();
      await editor.agent.notify('session/cancel', { sessionId });
      assert.equal(await turn, 'cancelled');
    }
    prompt('Write.').catch(() => {});
    await editor.asked();
    assert.deepEqual(await editor.leave(), [0, null]);

    const next = await openEditor(lab);
    const loaded = await next.open('session/load', { sessionId });
    assert.equal(textOf(next.updates, 'user_message_chunk'), 'Stop me. Stop me. Write.');
    assert.equal(next.updates.filter(({ sessionUpdate }) => sessionUpdate === 'tool_call').length, 112);
    assert.match(textOf(next.updates), /Send \/attach/);
    const turn = loaded.prompt('/attach');
    const request = await next.asked();
    await lab.killHost();
    request.answer(choose('approve'));
    assert.deepEqual([await turn, lab.read('b.txt')], ['end_turn', 'b']);
  });

  it('answers a cancelled prompt as cancelled, though it then fails', async () => {
    const [asked, fail] = [gate(), gate()];
    const answers = { 'POST /audio/transcriptions': () => (asked.open(), fail) };
    const editor = await openEditor(await openMediaLab({ media: { transcription: 'studio/whisper-1' }, answers }));
    const { sessionId, prompt } = await editor.open();
    const turn = prompt({ type: 'resource', resource: { uri: 'note:a', blob: wav('Hi.').toString('base64') } });
    await asked;
    await editor.agent.notify('session/cancel', { sessionId });
    await editor.agent.request('session/list', {});
    fail.open({ error: 'No GPU.' });
    assert.equal(await turn, 'cancelled');
  });

  it('sets the mode and model, and leaves Plan mode by a permission request', async () => {
    const todos = call('todo', { items: [{ text: 'Edit', status: 'done' }] });
    const lab = await openLab({ files, replies: ['The plan.', calls(edit('a.txt', 'two', '2'), todos), 'Done.'] });
    const editor = await openEditor(lab);
    const { sessionId, prompt, modes, configOptions } = await editor.open();
    assert.deepEqual(
      [modes.currentModeId, configOptions[1].options.map(({ value }) => value)],
      ['ask', ['local/mock', 'local/other']],
    );
    await assert.rejects(
      editor.agent.request('session/set_mode', { sessionId, modeId: 'yolo' }),
      /The modes are ask, /,
    );
    await editor.agent.request('session/set_mode', { sessionId, modeId: 'plan' });
    await editor.agent.request('session/set_config_option', { sessionId, configId: 'model', value: 'local/other' });
    const turn = prompt('Go.');
    const request = await editor.asked();
    request.answer(choose('always'));
    assert.deepEqual([request.toolCall.kind, await turn, lab.read('a.txt')], ['switch_mode', 'end_turn', 'one\n2\n']);
    assert.deepEqual(
      [lab.model.requests[0].model, (await editor.update('current_mode_update')).currentModeId],
      ['other', 'accept_edits'],
    );
    assert.deepEqual((await editor.update('plan')).entries, [
      { content: 'Edit', priority: 'medium', status: 'completed' },
    ]);
    assert.ok((await editor.update('usage_update')).used > 0);
  });

  it("gives a subagent's request a card of its own", async () => {
    const task = call('task', { title: 'Touch', prompt: 'Touch x.' });
    const lab = await openLab({ replies: [calls(task), calls(shell('echo "```" > x')), 'Denied.', 'Done.'] });
    const editor = await openEditor(lab);
    const turn = (await editor.open()).prompt('Go.');
    const { toolCall, answer } = await editor.asked();
    assert.match(toolCall.title, /^Subagent "Touch": Run a command: echo/);
    assert.equal(toolCall.content[0].content.text, '````\necho "```" > x\n````');
    answer(choose('deny'));
    assert.equal(await turn, 'end_turn');
    const steps = editor.updates.filter(({ toolCallId }) => toolCallId === toolCall.toolCallId);
    assert.deepEqual(
      steps.map(({ status }) => status),
      ['pending', 'failed'],
    );
  });

  it("gives a session the editor's MCP servers, across a restart of the host, until it is closed", async () => {
    const lab = await openLab({ replies: [calls(call('all__get-env', {})), 'Done.'] });
    const [editor, other] = [await openEditor(lab), lab.connect()];
    const args = [fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js'))];
    const mcpServers = [{ name: 'all', command: process.execPath, args, env: [{ name: 'ANIMAL', value: 'walrus' }] }];
    const { sessionId, prompt } = await editor.open('session/new', { mcpServers });
    await lab.killHost();
    const turn = prompt('Go.');
    (await editor.asked()).answer(choose('approve'));
    assert.equal(await turn, 'end_turn');
    assert.match(lab.model.toolResults()[0], /ANIMAL/);
    await editor.agent.request('session/close', { sessionId });
    await editor.agent.request('session/list', {});
    assert.deepEqual((await other.call('mcp/list', { sessionId })).items, []);
  });

  it('asks a question in a form, and in the chat once that is closed', async () => {
    const question = calls(call('ask_user', { question: 'Which?', options: ['Red', 'Blue'] }));
    const lab = await openLab({ replies: [question, question, 'Done.'] });
    const editor = await openEditor(lab, { elicitation: { form: {} } });
    const { prompt } = await editor.open();
    const turn = prompt('Go.');
    (await editor.asked()).answer({ action: 'accept', content: { choice: 'Red' } });
    (await editor.asked()).answer({ action: 'cancel' });
    assert.deepEqual([await turn, textOf(editor.updates).trim()], ['end_turn', 'Which?\n\n1. Red\n2. Blue']);
    assert.equal(await prompt('2'), 'end_turn');
    assert.match(lab.model.toolResults().join('|'), /Red.*\|.*Blue/s);
  });

  it('takes slash commands, images and resources, and explains a failure', async () => {
    const lab = await openLab({
      files: { ...files, '.cairn/commands/greet.md': 'Greet $ARGUMENTS.' },
      replies: [{ raw: [chunk({ content: 'Hi' }, 'length'), DONE] }, 'Seen.'],
    });
    const editor = await openEditor(lab);
    const { prompt } = await editor.open();
    const { availableCommands } = await editor.update('available_commands_update');
    assert.ok(availableCommands.some(({ name }) => name === 'greet'));
    assert.equal(await prompt('/greet Ada'), 'max_tokens');
    const sent = () => JSON.stringify(lab.model.requests.at(-1).messages);
    assert.match(sent(), /Greet Ada\./);

    await prompt(
      'Compare ',
      { type: 'resource_link', name: 'a.txt', uri: `${pathToFileURL(lab.path('a.txt')).href}#L2:2` },
      ' with ',
      { type: 'resource', resource: { uri: pathToFileURL(lab.path('new.txt')).href, text: 'Unsaved é' } },
      { type: 'image', mimeType: 'image/png', data: IMAGES.png.toString('base64') },
    );
    for (const part of ['Compare a.txt with new.txt', 'a.txt:2', 'Unsaved é', 'data:image/png;base64,'])
      assert.ok(sent().includes(part), part);
    await assert.rejects(prompt({ type: 'audio', mimeType: 'audio/wav', data: '' }), {
      code: -32602,
      message: /no audio/,
    });
    await assert.rejects(prompt('Again.'), /no more replies/);
    await assert.rejects(editor.open('session/load', { sessionId: 'nope' }), {
      code: -32002,
      message: /no session "nope"/,
      data: { code: 'not_found', sessionId: 'nope' },
    });
    assert.deepEqual(await editor.agent.request('session/delete', { sessionId: 'nope' }), {});
    assert.deepEqual(await editor.agent.request('session/list', { cwd: lab.path('gone') }), { sessions: [] });
  });
});
