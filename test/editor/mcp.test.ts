import assert from 'node:assert/strict';
import { useEditor } from '../support/editor-lab.ts';
import { official } from '../support/mcp.ts';

describe('MCP servers in the editor', function () {
  this.timeout(120_000);
  const openWindow = useEditor();

  it('starts one with an input, shows its status and log, and completes its resources', async () => {
    const all = { ...official('everything'), env: { KEY: '${input:key}' } };
    const w = await openWindow({ sharesWindow: true, config: { mcp_servers: { all } }, replies: ['Read.'] });
    await w.command('Cairn: MCP Servers');
    await w.pick('stopped');
    await w.pick('Start');
    const secret = w.page.locator('.quick-input-box input[type=password]');
    await secret.fill('hunter2');
    await secret.press('Enter');
    await w.toast('"all" is ready').waitFor();

    await w.command('Cairn: MCP Servers');
    await w.pick(/ready · \d+ tools/);
    await w.pick('Show Log');
    await w.line('plain', 'STDIO').waitFor();

    await w.input.pressSequentially('@all:architec');
    await w.panel.getByRole('option', { name: /architecture\.md/ }).click();
    await w.input.press('Enter');
    await w.said('Read.');
    assert.match(JSON.stringify(w.model.requests[0].messages), /# Everything Server.*Architecture/);
  });
});
