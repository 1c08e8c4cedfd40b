import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { useEditor } from '../support/editor-lab.ts';
import { openServer, OWNER_TOKEN } from '../support/http.ts';
import { calls, edit } from '../support/model-server.ts';

describe('a window whose host is on another machine', function () {
  this.timeout(120_000);
  const openWindow = useEditor();

  it("signs in, and reviews and amends the host's file, leaving its own alone", async () => {
    const { lab: far, url } = await openServer({
      files: { 'a.txt': 'far one\n' },
      replies: [calls(edit('a.txt', 'one', 'two')), 'Done.'],
    });
    const w = await openWindow({
      files: { 'a.txt': 'near one\n' },
      settings: { 'cairn.host': url, 'cairn.hostFolder': far.folder },
    });
    await w.said('needs a token');
    await w.command('Cairn: Sign In');
    await w.answer("The host's URL");
    await w.page.locator('.quick-input-box input[type=password]').fill(OWNER_TOKEN);
    await w.answer('A token');
    await w.toast('as owner').waitFor();

    await w.openFile('a.txt');
    await w.typeAfter('plain', 'near one', ' unsaved');
    await w.command('Cairn: Add File to Chat');
    await w.said('a.txt');
    await w.send('Change it.');
    await w.line('original', 'far one').waitFor();
    assert.match(JSON.stringify(far.model.requests[0]), /near one unsaved/);
    await w.typeAfter('modified', 'far two', ' amended');
    await w.titleButton('Accept Change').click();
    await w.said('Done.');
    await w.line('plain', 'far two amended').waitFor();
    assert.deepEqual([far.read('a.txt'), w.read('a.txt')], ['far two amended\n', 'near one\n']);

    await w.command('Cairn: Show Changes');
    await w.line('modified', 'far two amended').waitFor();
    await w.command('Cairn: About');
    assert.match(
      await w.page.locator('.dialog-message-detail').innerText(),
      /Extension version: \d.*\nHost version: \d.*\nHost: http.*\nFolder there: .*\nSigned in: as owner/,
    );
    assert.equal(existsSync(join(w.home, 'host.json')), false);
  });
});
