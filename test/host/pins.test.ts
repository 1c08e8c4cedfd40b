import assert from 'node:assert/strict';
import { checkFates } from '../support/fates.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { lspClient } from '../support/lsp.ts';
import { calls, gate, read, shell, write } from '../support/model-server.ts';

describe('pins', () => {
  shareHost();

  it("choose the model: the run's, then the session's, and a blank one is left out", async () => {
    const lab = await openLab({ replies: ['1', '2', '3', '4'] });
    const session = { pins: { model: 'local/session' } };
    for (const options of [
      {},
      { pins: { model: 'local/run' } },
      { pins: { model: ' ', reasoningEffort: null } },
      { model: '' },
    ]) {
      await lab.run({ session, ...options });
    }
    assert.deepEqual(
      lab.model.requests.map(({ model }) => model),
      ['session', 'run', 'session', 'session'],
    );
  });

  it('stay with a session across a restart, until they are blanked', async () => {
    const lab = await openLab();
    const client = lab.connect();
    const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
    await client.call('session/update', {
      sessionId,
      pins: { reasoningEffort: 'high', stream: false, providerOptions: { b: 1, c: 2 } },
    });
    await lab.killHost();
    const { pins } = await client.call('session/update', {
      sessionId,
      pins: { reasoningEffort: '', providerOptions: { a: 0, b: '' } },
    });
    assert.deepEqual(pins, { stream: false, providerOptions: { a: 0, c: 2 } });
  });

  it('are refused when misspelt', async () => {
    const lab = await openLab();
    await assert.rejects(lab.run({ pins: { effort: 'high' } }), {
      code: 'invalid_params',
      message: /"effort".*reasoningEffort/,
    });
    await assert.rejects(lab.run({ pins: { reasoningEffort: 'utmost' } }), { message: /reasoningEffort.*"high"/ });
  });

  it('switch tools off, to asking and to running, but switch on none that config disables', () =>
    checkFates(
      {
        config: { tool_policy: { disabled_tools: ['local:shell/*'] } },
        session: { pins: { toolModes: { '*:*/*': 'auto' } } },
        pins: { toolModes: { 'local:files/read_file': 'ask', 'local:files/search': 'off' } },
      },
      [
        [write('b', ''), 'done'],
        [read('a'), 'asks'],
        [{ name: 'search', args: { pattern: 'x' } }, 'denied'],
        [shell('true'), 'denied'],
      ],
    ));

  it('of a tool, when taken back, reach a run that is under way', async () => {
    const [asked, held] = [gate(), gate()];
    const lab = await openLab({ replies: [() => (asked.open(), { text: [held], ...calls(shell('true')) })] });
    const { client, sessionId, stop } = await lab.start({
      session: { pins: { toolModes: { 'local:shell/run_command': 'auto' } } },
    });
    await asked;
    await client.call('session/update', { sessionId, pins: { toolModes: null } });
    held.open();
    assert.equal((await stop()).outcome, 'approval_required');
  });

  it('cannot be used by a client that may not approve, to stop the asking', async () => {
    const lab = await openLab();
    const client = await lspClient(lab, {}, { scopes: ['read', 'run'] });
    const forbidden = { data: { code: 'forbidden' } };
    await assert.rejects(lab.start({ pins: { toolModes: { '*:*/*': 'auto' } } }, client), forbidden);
    await assert.rejects(lab.start({ session: { mode: 'auto' } }, client), forbidden);
    await assert.rejects(client.call('project/trust', { workspace: lab.workspace, hash: '' }), forbidden);
  });

  it('turn streaming off', async () => {
    const lab = await openLab({ replies: [{ text: ['a', 'b'] }] });
    const client = await lspClient(lab);
    const patches = [];
    client.connection.onNotification('session/patch', (notification) => patches.push(...notification.patches));
    const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
    await client.call('session/subscribe', { sessionId });
    await client.call(
      'run/wait',
      await client.call('run/start', { sessionId, prompt: 'Go.', pins: { stream: false } }),
    );
    const shown = patches.filter(({ op, item }) => op === 'append' || item?.kind === 'reply');
    assert.deepEqual(
      shown.map(({ item }) => [item?.text, item?.live]),
      [['ab', undefined]],
    );
  });
});

describe("a model policy's tool settings", () => {
  shareHost();
  const config = {
    policies: { careful: { tool_mode: 'ask' }, chat: { tool_mode: 'none' }, brief: { max_tool_iterations: 1 } },
  };

  it('tool_mode ask asks for reads too', () => checkFates({ config, policy: 'careful' }, [[read('a'), 'asks']]));

  it('tool_mode none offers no tool, and runs none', async () => {
    const lab = await openLab({ config, replies: [calls(write('b', '')), 'Done.'] });
    await lab.run({ policy: 'chat', approveAll: true });
    assert.equal(lab.model.requests[0].tools, undefined);
    assert.match(lab.model.toolResults()[0], /tool_mode: none/);
  });

  it('max_tool_iterations ends the run', async () => {
    const lab = await openLab({ config, files: { a: 'x' }, replies: [calls(read('a')), calls(read('a'))] });
    assert.match((await lab.run({ policy: 'brief' })).error.message, /after 1 round .*the model's max_tool_iterations/);
  });
});
