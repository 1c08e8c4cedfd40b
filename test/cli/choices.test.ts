import assert from 'node:assert/strict';
import { cairn, jsonLines, startCairn } from '../support/cli.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { call, calls, chunk, DONE, read, shell, write } from '../support/model-server.ts';

const waitIn = ({ stderr }) => /cairn (?:approve|answer) (\S+)/.exec(stderr)[1];

describe('cairn run, with choices', () => {
  shareHost();

  it('prints a plan, and carries it out when it is approved', async () => {
    const lab = await openLab({ replies: ['1. Write b.', calls(write('b', 'new')), 'Done.'] });
    const planned = await cairn(lab, ['run', '--mode', 'plan', 'Go.']);
    assert.deepEqual([planned.status, planned.stdout], [3, '1. Write b.\n']);
    assert.match(planned.stderr, /--always +# carry it out, accepting edits/);
    const done = await cairn(lab, ['approve', waitIn(planned), '--always']);
    assert.deepEqual([done.status, done.stdout, lab.read('b')], [0, 'Done.\n', 'new']);
    assert.doesNotMatch(done.stderr, /1\. Write b/);
  });

  it('grants a folder that config allows, and says how to allow another', async () => {
    const lab = await openLab({
      ownHome: true,
      files: { '../lib/x': 'hello' },
      replies: [calls(read('../lib/x')), 'Done.'],
    });
    const refused = await cairn(lab, ['run', '--read-dir', '../lib', 'Go.']);
    assert.deepEqual([refused.status, /files\.extra_folders/.test(refused.stderr)], [2, true]);
    lab.configure({ files: { extra_folders: [{ path: '~/lib' }] } });
    assert.equal((await cairn(lab, ['run', '--read-dir', '../lib', 'Go.'])).status, 0);
    assert.deepEqual(lab.model.toolResults(), ['hello']);
  });

  it('pins settings', async () => {
    const lab = await openLab({ replies: ['Done.'] });
    await cairn(lab, ['run', '--pin', 'model=local/pinned', '--pin', 'toolModes.local:*/*=off', 'Go.']);
    assert.deepEqual([lab.model.requests[0].model, lab.model.requests[0].tools], ['pinned', undefined]);
  });

  it("takes an option's number as the answer", async () => {
    const lab = await openLab({
      replies: [calls(call('ask_user', { question: 'Which?', options: ['Tea', 'Coffee'] })), 'Done.'],
    });
    await cairn(lab, ['answer', waitIn(await cairn(lab, ['run', 'Go.'])), '2']);
    assert.deepEqual(lab.model.toolResults(), ['Coffee']);
  });

  it("gives the line of config's model when its provider is unknown", async () => {
    const lab = await openLab({ config: { model: 'locl/mock' } });
    assert.match((await cairn(lab, ['run', 'Go.'])).stderr, /config\.yaml:1: .*"locl".*"local"/);
  });
});

describe('cairn trust', () => {
  it('shows the settings, takes consent to exactly those, and takes it back', async () => {
    const files = { '.cairn/config.yaml': 'commands: {allow: [echo]}' };
    const lab = await openLab({ files, replies: [calls(shell('echo')), calls(shell('echo')), 'Done.'] });
    const untrusted = await cairn(lab, ['run', 'Go.']);
    assert.deepEqual([untrusted.status, /run `cairn trust`/.test(untrusted.stderr)], [3, true]);
    const shown = await cairn(lab, ['trust']);
    assert.deepEqual([shown.status, /commands\.allow:\n +- echo/.test(shown.stderr)], [3, true]);
    assert.equal((await cairn(lab, ['trust', '--hash', 'another'])).status, 2);
    await cairn(lab, ['trust', '--hash', /--hash (\S+)/.exec(shown.stderr)[1]]);
    assert.equal((await cairn(lab, ['run', 'Go.'])).status, 0);
    assert.equal(jsonLines((await cairn(lab, ['trust', '--revoke', '--json'])).stdout)[0].trusted, false);
  });
});

describe('cairn host --stdio', () => {
  it('answers what was piped in before stdin ended', async () => {
    const lab = await openLab();
    const input = [
      ['initialize', {}],
      ['session/create', { workspace: lab.workspace }],
    ]
      .map(([method, params], id) => JSON.stringify({ jsonrpc: '2.0', id, method, params }))
      .map((body) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`)
      .join('');
    const { stdout } = await cairn(lab, ['host', '--stdio'], { input });
    assert.deepEqual(stdout.match(/"id":\d,"result"/g), ['"id":0,"result"', '"id":1,"result"']);
  });
});

describe('cairn run, with a troubled model', () => {
  shareHost();

  it('says when it will try again', async () => {
    const lab = await openLab({ replies: [{ status: 429, headers: { 'retry-after': '50' }, raw: ['{}'] }] });
    const { printed, child, done } = startCairn(lab, ['run', 'Go.']);
    await printed('Ctrl+C cancels');
    child.kill('SIGINT');
    assert.match((await done).stderr, /429.*Next try in \d+ s/);
  });

  it('runs no call that was cut off just after its name', async () => {
    const named = chunk({ tool_calls: [{ index: 0, id: 'c', function: { name: 'list_files', arguments: '' } }] });
    const lab = await openLab({ replies: [{ raw: [named, chunk({}, 'length'), DONE] }, 'Done.'] });
    await cairn(lab, ['run', '--pin', 'providerOptions.draft.depth=4', 'Go.']);
    assert.match(lab.model.toolResults()[0], /output limit cut this call short/);
    assert.deepEqual(lab.model.requests[0].draft, { depth: 4 });
  });
});
