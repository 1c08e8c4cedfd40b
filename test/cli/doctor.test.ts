import assert from 'node:assert/strict';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { networkDiskOf } from '../../server/src/doctor/machine.ts';
import { cairn } from '../support/cli.ts';
import { openLab } from '../support/lab.ts';
import { fixture } from '../support/mcp.ts';

/** Each check as "status detail → remedy", by its name. */
async function examine(lab, variables) {
  const { status, stdout } = await cairn(lab, ['doctor', '--json'], { variables });
  const checks = {};
  for (const check of JSON.parse(stdout)) {
    if (check.status === 'failed' || check.status === 'warning') assert.ok(check.remedy, check.detail);
    checks[check.name] = `${checks[check.name] ?? ''}${check.status} ${check.detail} → ${check.remedy}\n`;
  }
  return { status, checks };
}

describe('cairn doctor', () => {
  it('passes a sound set-up', async () => {
    const { status, stdout } = await cairn(await openLab(), ['doctor']);
    for (const name of ['node', 'git', 'ripgrep', 'home', 'database', 'host', 'config', 'mcp'])
      assert.match(stdout, new RegExp(`^✓ ${name} `, 'm'));
    assert.match(stdout, /✓ providers local: 2 models, and the default is local\/mock/);
    assert.equal(status, 0);
  });

  it('gives a remedy for missing programs and a missing key', async () => {
    const lab = await openLab();
    lab.configure({
      providers: { local: { type: 'openai-compatible', base_url: lab.model.url, api_key_env: 'MY_KEY' } },
    });
    const { status, checks } = await examine(lab, { PATH: lab.folder });
    assert.match(checks.git, /^failed .*not on PATH.* → Install git/);
    if (process.platform === 'linux') assert.match(checks.sandbox, /^warning .* → Install.*bubblewrap/);
    assert.match(checks.providers, /^failed .*MY_KEY/);
    assert.equal(status, 1);
  });

  it('finds a default model that its provider lacks', async () => {
    const lab = await openLab();
    const local = { type: 'openai-compatible', base_url: lab.model.url, models: { mocks: {} } };
    for (const [config, expected] of [
      [{ model: 'local/mokc' }, /^failed .*local\/mokc\. → Did you mean "local\/mock"/],
      [{ model: 'local/deployment' }, /^warning .* → "cairn models"/],
      [{ model: 'local/mock-latest' }, /^ok /],
      [{ model: 'local/mocks', providers: { local } }, /^ok /],
      [{ model: 'scripted/gone.yaml' }, /^failed .*no script at .*gone\.yaml/m],
    ]) {
      lab.configure(config);
      assert.match((await examine(lab)).checks.providers, expected);
    }
  });

  it("starts the MCP servers, but not an untrusted project's", async () => {
    const [good, theirs] = [fixture({ tools: ['hello'] }), fixture()];
    const lab = await openLab({
      files: { '.mcp.json': JSON.stringify({ mcpServers: { theirs: theirs.program } }) },
      config: {
        mcp_servers: { good: good.config, gone: { command: './gone' }, off: { ...good.config, disabled: true } },
      },
    });
    const { status, checks } = await examine(lab);
    for (const line of [
      /^ok good: 1 tool /m,
      /^failed gone: /m,
      /^skipped off: /m,
      /^warning theirs: .* → Run: cairn trust/m,
    ])
      assert.match(checks.mcp, line);
    assert.deepEqual([status, theirs.pids()], [1, []]);
  });

  it('still finds a mistake in config when a damaged database keeps the host from starting', async () => {
    const lab = await openLab();
    writeFileSync(join(lab.home, 'cairn.db'), 'no database '.repeat(100));
    appendFileSync(join(lab.home, 'config.yaml'), 'modle: a/b\n');
    const { checks } = await examine(lab);
    assert.match(checks.database, /^failed .* → .*restore a backup/);
    assert.match(checks.host, /^failed/);
    assert.match(checks.config, /^failed .*config\.yaml:6: unknown key/);
    assert.match(checks.providers, /^skipped/);
  });

  it('tells a network disk from a local one', () => {
    const disks = [
      ['/home', 0x6969, 'linux'],
      ['/home', 0xef53, 'linux'],
      [String.raw`\\server\share`, 0, 'win32'],
      [String.raw`\\?\C:\Users`, 0, 'win32'],
    ] as const;
    assert.deepEqual(
      disks.map((disk) => networkDiskOf(...disk)),
      ['NFS', undefined, 'a share', undefined],
    );
  });
});
