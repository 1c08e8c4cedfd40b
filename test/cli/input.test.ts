import assert from 'node:assert/strict';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { Keyboard } from '../../server/src/cli/chat/keyboard.ts';
import { readText } from '../../server/src/cli/read-import.ts';
import { readText as readForDispatch } from '../../server/src/fleet/targets.ts';
import { scratchFolder } from '../support/scratch.ts';

describe('a text that a command reads', () => {
  for (const [name, read] of Object.entries({ 'a prompt': readText, 'a list of repositories': readForDispatch })) {
    it(`as ${name} loses its BOM, may be UTF-16, and is refused when it is Latin-1 or too large`, async () => {
      const folder = scratchFolder({
        bom: '\uFEFFcafé',
        wide: Buffer.from('\uFEFFcafé', 'utf16le'),
        latin: Buffer.from('café', 'latin1'),
        large: 'a'.repeat(2 ** 20 + 1),
      });
      assert.equal(await read(join(folder, 'bom')), 'café');
      assert.equal(await read(join(folder, 'wide')), 'café');
      await assert.rejects(async () => read(join(folder, 'latin')), /latin.* is not UTF-8 text\. Save it as UTF-8/);
      await assert.rejects(async () => read(join(folder, 'large')), /large.* over .*1 MB/);
    });
  }
});

describe("the chat's keyboard", () => {
  it('takes a paste whole, wherever the terminal splits it', () => {
    const pasted = fc.string({ unit: fc.constantFrom('a', '\n', '~', '\x1b', '[201', 'é') });
    fc.assert(
      fc.property(pasted, fc.integer({ min: 1, max: 12 }), (text, size) => {
        fc.pre(!text.includes('\x1b[201~'));
        const heard = [];
        const terminal = Object.assign(new PassThrough(), { setRawMode: () => terminal });
        const listener = { key: (_, typed) => heard.push(typed), paste: (whole) => heard.push(whole) };
        new Keyboard(terminal, new PassThrough(), listener).take();
        const sent = `\x1b[200~${text}\x1b[201~z`;
        for (let at = 0; at < sent.length; at += size) terminal.emit('data', sent.slice(at, at + size));
        assert.deepEqual(heard, [text, 'z']);
      }),
      { seed: 1 },
    );
  });
});
