import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { archiveOf } from '../support/archive.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { writeFiles } from '../support/scratch.ts';
import { openSharing } from '../support/sharing.ts';
import { SAVED_AS, SAVED_UNCLEARLY } from '../support/valid-files.ts';

const WORDS = 'Grüße, Zoé';

/** `read` takes a file that has WORDS in it. */
async function check(text, expected, read) {
  for (const [form, save] of Object.entries(SAVED_AS)) assert.deepEqual(await read(save(text)), expected, form);
  for (const [form, save] of Object.entries(SAVED_UNCLEARLY))
    await assert.rejects(read(save(text)), /not UTF-8 text\. Save it as UTF-8/, form);
}

describe('as people save it', () => {
  shareHost();

  it('config is the same', async () => {
    const lab = await openLab();
    const client = lab.connect();
    await check(
      `policies:\n  mine:\n    system_prompt: |\n      ${WORDS}\n      Two\n`,
      `${WORDS}\nTwo`,
      async (file) => {
        writeFiles(lab.home, { 'config.yaml': file });
        return (await client.call('config/get', { key: 'policies.mine.system_prompt' })).value;
      },
    );
  });

  it('a workflow is the same', async () => {
    const lab = await openLab();
    const client = lab.connect();
    await check(`steps:\n  - assert: true\noutput: |\n  ${WORDS}\n  Two\n`, `${WORDS}\nTwo\n`, async (file) => {
      lab.write({ '.cairn/workflows/a.yaml': file });
      const started = await client.call('workflow/run', { workspace: lab.workspace, name: 'a' });
      return (await client.call('run/wait', started)).output;
    });
  });

  it('a script is the same, however its accents are composed', async () => {
    const lab = await openLab();
    const script = `replies:\n  - expect: Zoé\n    text: |-\n      ${WORDS}\n      Two\n`;
    await check(script, `${WORDS}\nTwo`, async (file) => {
      lab.write({ 'script.yaml': file });
      const { text, error } = await lab.run({ model: 'scripted/script.yaml', prompt: WORDS.normalize('NFD') });
      if (error) throw new Error(error.message);
      return text;
    });
  });

  it('a file of memories is the same', async () => {
    const lab = await openLab();
    const client = lab.connect();
    let count = 0;
    await check(`{"content": "${WORDS}"}\n{"content": "Two"}\n`, [WORDS, 'Two'], async (file) => {
      mkdirSync(lab.path(`${++count}`));
      const archive = archiveOf(client, `${lab.workspace}/${count}`);
      await archive.call('import', { data: file.toString('base64') });
      return archive.all();
    });
  });

  it("a session's export is the same", async () => {
    const { converse, exported, imported, texts } = await openSharing();
    const text = await exported(await converse([`${WORDS}\nTwo`, 'OK.']));
    await check(text, [`${WORDS}\nTwo`, 'OK.'], async (file) => texts((await imported(file)).id));
  });
});
