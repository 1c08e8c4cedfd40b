import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cairn } from '../support/cli.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { calls, edit, gate } from '../support/model-server.ts';

describe('cairn config', () => {
  shareHost();

  it('sets, gets and unsets, keeping comments and line ends', async () => {
    const lab = await openLab();
    const path = join(lab.home, 'config.yaml');
    const crlf = (...lines) => lines.map((line) => `${line}\r\n`).join('');
    writeFileSync(
      path,
      crlf('\ufeff# Mine', 'max_run_cost: 1 # dollars', '# Why', 'agent: old', 'commands:', '  allow: [ls]'),
    );
    const config = async (...args) => (await cairn(lab, ['config', ...args])).stdout;
    await config('set', 'max_run_cost', '2.5');
    await config('set', 'commands.allow', 'npm test', '--add');
    await config('set', 'commands.deny', '[rm, dd, "git push"]');
    await config('set', 'commands.deny', 'dd', '--remove');
    await config('unset', 'agent');
    assert.equal(
      readFileSync(path, 'utf8'),
      crlf(
        '# Mine',
        'max_run_cost: 2.5 # dollars',
        '# Why',
        'commands:',
        '  allow: [ls, npm test]',
        '  deny:',
        '    - rm',
        '    - git push',
      ),
    );
    assert.equal(await config('get', 'commands.allow'), '- ls\n- npm test\n');
    assert.deepEqual(await cairn(lab, ['config', 'get', 'agent']), {
      status: 1,
      stdout: '',
      stderr: 'agent is not set.\n',
    });
  });

  it('refuses a wrong setting, and finds and mends one in the file', async () => {
    const lab = await openLab();
    const path = join(lab.home, 'config.yaml');
    const before = readFileSync(path, 'utf8');
    async function check(args, status, says) {
      const result = await cairn(lab, ['config', ...args]);
      assert.match(result.stdout + result.stderr, says);
      assert.equal(result.status, status);
    }
    await check(['set', 'modle', 'a/b'], 2, /Did you mean "model"/);
    await check(['set', 'max_run_cost', 'much'], 2, /Nothing was changed.*must be a number/);
    appendFileSync(path, 'modle: a/b\n');
    await check(['validate'], 2, /config\.yaml:6: unknown key "modle"/);
    await check(['unset', 'modle'], 0, /Removed/);
    await check(['validate'], 0, /valid/);
    assert.equal(readFileSync(path, 'utf8'), before);
  });

  it('changes a run that is going, over JSON-RPC, and hides secrets', async () => {
    const held = gate();
    const replies = [{ text: [held], ...calls(edit('a.txt', 'old', 'new')) }, 'Done.'];
    const lab = await openLab({ files: { 'a.txt': 'old\n' }, replies });
    const { client, stop } = await lab.start();
    await client.call('config/set', { key: 'tool_policy.auto_approve', value: ['local:files/*'] });
    held.open();
    assert.deepEqual([(await stop()).outcome, lab.read('a.txt')], ['completed', 'new\n']);

    const key = 'providers.local.provider_options';
    await client.call('config/set', { key, value: { seed: 7, token: 'hunter2' } });
    const { value } = await client.call('config/get', { key });
    assert.deepEqual(value, { seed: 7, token: '[hidden]' });
    await assert.rejects(client.call('config/set', { key, value }), /would overwrite a secret/);
  });
});
