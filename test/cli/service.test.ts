import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { launchdAgent, systemdUnit } from '../../server/src/daemon/service/files.ts';
import { cairn, startProgram } from '../support/cli.ts';
import { openLab, ROOT } from '../support/lab.ts';
import { hostPid } from '../support/processes.ts';

describe('cairn host service', () => {
  it('escapes paths for each manager', () => {
    const program = { command: ['/a $b/node', '/1% $c & "d"\\<e>'], variables: { PATH: '/1% $c' } };
    const unit = systemdUnit(program).split('\n');
    assert.ok(unit.includes(String.raw`ExecStart="/a $b/node" "/1%% $$c & \"d\"\\<e>"`));
    assert.ok(unit.includes('Environment="PATH=/1%% $c"'));
    assert.ok(launchdAgent(program, 'label', '/log').includes(String.raw`<string>/1% $c &amp; "d"\&lt;e&gt;</string>`));
  });

  it('keeps the host through a crash, a stop and an upgrade', async function () {
    if (process.platform !== 'linux') this.skip();
    const lab = await openLab({ ownRuntime: true, variables: { OPENAI_API_KEY: 'sk-secret' } });
    // Stand-ins, so that nothing is enabled on the machine. They fail until their log exists.
    const [bin, log] = [join(lab.scratch, 'bin'), join(lab.scratch, 'log')];
    mkdirSync(bin);
    const script = `#!/bin/sh\n[ -f '${log}' ] || { echo 'No bus' >&2; exit 1; }\necho "$2" >> '${log}'\necho ActiveState=active\n`;
    for (const name of ['systemctl', 'loginctl']) writeFileSync(join(bin, name), script, { mode: 0o755 });
    const service = (...args) => cairn(lab, ['host', 'service', ...args], { variables: { PATH: bin } });
    const refused = await service('install');
    assert.deepEqual([refused.status, existsSync(join(lab.scratch, '.config'))], [1, false]);
    assert.match(refused.stderr, /nothing was installed.*No bus.*cairn host service run/);
    writeFileSync(log, '');
    const [file] = /\/.*\.service$/m.exec((await service('install')).stdout);
    const unit = readFileSync(file, 'utf8');
    assert.match(readFileSync(log, 'utf8'), /daemon-reload\nenable\nrestart/);
    assert.doesNotMatch(unit, /sk-secret/);

    const command = JSON.parse(`[${/^ExecStart=(.*)/m.exec(unit)[1].replaceAll('" "', '","')}]`);
    const keeper = startProgram(lab, command);
    let said = '';
    keeper.child.stderr.on('data', (text) => (said += text));
    const kept = (times) =>
      new Promise((resolve) => {
        const check = () => said.split('Keeping').length > times && resolve(hostPid(lab.home));
        keeper.child.stderr.on('data', check);
        check();
      });
    const first = await kept(1);
    await lab.killHost();
    assert.notEqual(await kept(2), first);
    assert.match((await cairn(lab, ['host', 'stop'])).stderr, /leaves it stopped/);
    await keeper.printed('The host was stopped.');
    assert.equal(hostPid(lab.home), undefined);
    const older = lab.connect();
    await older.call('host/status', {});
    await older.close();
    await kept(3);

    const newer = join(lab.scratch, 'newer');
    cpSync(join(ROOT, 'dist/server'), newer, { recursive: true });
    writeFileSync(join(newer, 'build.json'), JSON.stringify({ version: '99.0.0', hash: 'abc' }));
    const client = lab.connect({ runtime: newer });
    await client.call('host/status', {});
    await client.close();
    await kept(4);
    rmSync(newer, { recursive: true });
    await lab.killHost();
    await kept(5);
    assert.match(said.split('Keeping').at(-1), /Cairn 99\.0\.0/);

    await service('uninstall');
    assert.deepEqual([existsSync(file), existsSync(join(lab.home, 'service'))], [false, false]);
  });
});
