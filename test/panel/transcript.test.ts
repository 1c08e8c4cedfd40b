import assert from 'node:assert/strict';
import { openLab, shareHost } from '../support/lab.ts';
import { writeSession } from '../support/long-session.ts';
import { call, calls, chunk, DONE, edit, gate, write } from '../support/model-server.ts';
import { panels } from '../support/panel.ts';
import { IMAGES } from '../support/samples.ts';

const paragraphs = (name) => Array.from({ length: 40 }, (_, at) => `${name} ${at}.\n\n`).join('');
const painted = (page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
const fromEnd = (log) => log.evaluate((box) => Math.round(box.scrollHeight - box.scrollTop - box.clientHeight));

describe("the panel's transcript", () => {
  shareHost();
  const open = panels();

  it('folds reasoning until it is asked for', async () => {
    const { send, finished, click, see, log } = await open({ replies: [{ reasoning: 'Let me see.', text: 'Yes.' }] });
    await send();
    await finished();
    assert.doesNotMatch(await log.textContent(), /Let me see/);
    await click('Reasoning');
    await see('Let me see.');
  });

  it('shows a call while its arguments stream, with a growing count of lines', async () => {
    const [second, end] = [gate(), gate()];
    const part = (text, name) => chunk({ tool_calls: [{ index: 0, id: 'a', function: { name, arguments: text } }] });
    const start = part('{"path":"a.txt","content":"1\\n2\\n3', 'write_file');
    const { send, see, log } = await open({
      replies: [{ raw: [start, second, part('\\n4\\n5'), end, part('"}'), chunk({}, 'tool_calls'), DONE] }],
    });
    await send();
    const tool = log.getByRole('group', { name: 'Write a.txt' });
    await see('3 lines', tool);
    second.open();
    await see('5 lines', tool);
    end.open();
    await see('Waiting', tool);
  });

  it("shows a running command's output as a terminal would leave it", async () => {
    const command = String.raw`printf '\033[31mred\033[0m\n1%%\r100%%\n'; tail -f /dev/null`;
    const { send, click, see, log } = await open({ replies: [calls(call('run_command', { command }))] });
    await send();
    await click('Run');
    const output = log.getByRole('group', { name: 'Output' });
    await see('100%', output);
    assert.equal(await output.textContent(), 'red\n100%');
    await click('Stop');
    await output.page().getByRole('button', { name: 'Send' }).waitFor();
  });

  it('keeps only the end of a flood of output', async () => {
    const command = 'seq 300000; tail -f /dev/null';
    const { send, click, see, log, button } = await open({ replies: [calls(call('run_command', { command }))] });
    await send();
    await click('Run');
    const output = log.getByRole('group', { name: 'Output' });
    await see('300000', output);
    assert.ok((await output.textContent()).length < 50_000);
    await click('Stop');
    await button('Send').waitFor();
  });

  it('shows what an edit wrote and what allowed it, and opens the file', async () => {
    const { send, finished, click, log, shell } = await open({
      files: { 'a.txt': 'one\n' },
      config: { tool_policy: { auto_approve: ['local:files/edit_file'] } },
      replies: [calls(call('edit_file', { path: 'a.txt', old_text: 'one', new_text: 'two\nthree' })), 'Done.'],
    });
    await send();
    await finished();
    const tool = log.getByRole('group', { name: 'Edited a.txt' });
    await tool.getByRole('img', { name: '2 lines added, 1 removed' }).waitFor();
    await click('Details', tool);
    assert.deepEqual(await tool.locator('.diff :is(.added, .removed)').allTextContents(), ['-one', '+two', '+three']);
    assert.match(await tool.textContent(), /auto_approve/);
    await click('a.txt', tool);
    assert.deepEqual(await shell.asked('shell/openFile'), { path: 'a.txt', line: 1 });
  });

  it('marks a call that failed, and says why on request', async () => {
    const { send, see, click, log } = await open({ replies: [calls(call('read_file', { path: 'no.txt' })), 'Oh.'] });
    await send();
    await see('Failed', log);
    await click('Details');
    await see('no.txt', log.getByRole('group', { name: 'Output' }));
  });

  it('offers set-up when the key is refused', async () => {
    const { send, click, card } = await open({ replies: [{ status: 401, raw: ['{"error":{"message":"Bad key"}}'] }] });
    await send();
    await click('Set Up a Model');
    await card('Set up a model').waitFor();
  });

  it('offers the config file when it has a mistake', async () => {
    const { see, click, shell } = await open({ config: { modle: 'a/b' } });
    await see('modle');
    await click('Open Config');
    await shell.asked('shell/openConfig');
  });

  it('counts down to a retry, which Stop cancels', async () => {
    const busy = { status: 429, headers: { 'retry-after': '30' }, raw: ['{"error":{"message":"Busy"}}'] };
    const { send, page, click } = await open({ replies: [busy] });
    await send();
    const timer = page.getByRole('timer');
    const seconds = Number(/\d+/.exec(await timer.textContent()));
    await timer.filter({ hasNotText: `in ${seconds} s` }).waitFor();
    assert.ok(Number(/\d+/.exec(await timer.textContent())) < seconds);
    await click('Stop');
    await timer.waitFor({ state: 'detached' });
  });

  it('shows the text of a kind of item that only a newer host knows', async () => {
    const { send, see, shell, finished, log } = await open({ replies: ['First.', '**Second.**'] });
    await send();
    await finished();
    shell.relay = (notification) =>
      JSON.parse(JSON.stringify(notification).replaceAll('"kind":"reply"', '"kind":"poem"'));
    await send();
    await see('**Second.**', log);
  });

  it('follows the stream only while the user is at the end', async () => {
    const [second, third] = [gate(), gate()];
    const { send, see, log, page, click, button } = await open({
      replies: [{ text: [paragraphs('A'), second, paragraphs('B'), third, paragraphs('C')] }],
    });
    await send();
    await see('A 39.');
    await painted(page);
    assert.equal(await fromEnd(log), 0);

    await log.evaluate((box) => box.scrollTo(0, 100));
    await button('Scroll to the end').waitFor();
    second.open();
    await see('B 39.');
    await painted(page);
    assert.equal(await log.evaluate((box) => box.scrollTop), 100);

    await click('Scroll to the end');
    third.open();
    await see('C 39.');
    await painted(page);
    assert.equal(await fromEnd(log), 0);
  });

  it('loads earlier pages as they come near, holds its place, and lets go of far ones', async () => {
    const lab = await openLab();
    const { log, see, page, click } = await open({ lab, context: { sessionId: writeSession(lab, 400) } });
    const prompts = log.getByRole('article', { name: 'You' });
    await see('Answer 80.');
    assert.equal(await prompts.count(), 10);
    for (let first = 61; first > 0; first -= 10) {
      await painted(page);
      const place = await log.evaluate((box) => (box.scrollTo(0, 0), box.scrollHeight - box.clientHeight));
      await see(`Prompt ${first}.`);
      // The last page takes the place of the link that leads to it.
      if (first > 1) assert.ok(Math.abs((await fromEnd(log)) - place) <= 2);
    }
    await log.getByText('Prompt 61.').waitFor({ state: 'detached' });
    assert.ok((await prompts.count()) <= 40);
    await click('Scroll to the end');
    await log.getByText('Prompt 71.').scrollIntoViewIfNeeded();
    await see('Prompt 61.');
    await log.getByText('Prompt 1.').waitFor({ state: 'detached' });
  });

  it('sheds the oldest items of a long run, and stays at its end', async () => {
    const reads = calls(...Array.from({ length: 40 }, () => call('read_file', { path: 'a.txt' })));
    const { send, finished, log, button } = await open({
      files: { 'a.txt': 'a' },
      replies: [...Array(8).fill(reads), 'Done.'],
    });
    await send('The first words.');
    await finished();
    await log.getByText('The first words.').waitFor({ state: 'detached' });
    assert.ok((await log.getByRole('group').count()) <= 240);
    assert.equal(await button('Scroll to the end').count(), 0);
  });

  it('retries a failed run in place, and offers that only at the end', async () => {
    const refusal = { status: 400, raw: ['{"error":{"message":"No."}}'] };
    const { send, click, see, button, lab, page } = await open({ replies: [refusal, 'At last.'] });
    await send('Once.');
    await click('Retry');
    await see('At last.');
    assert.deepEqual(lab.model.requests[1].messages, lab.model.requests[0].messages);
    assert.equal(await button('Retry').count(), 0);
    assert.equal(await page.locator('textarea:focus').count(), 1);
  });

  it('lists the files that a run produced, and shows its pictures', async () => {
    const { send, click, card, shell } = await open({
      files: { 'a.txt': 'one', 'old.txt': 'old', 'source.bin': IMAGES.png },
      config: { tool_policy: { auto_approve: ['*:*/*'] } },
      replies: [
        calls(edit('a.txt', 'one', 'two'), write('draft.txt', 'x')),
        calls(call('run_command', { command: 'mkdir out; cp source.bin out/plot.png; rm old.txt draft.txt' })),
        'Done.',
      ],
    });
    await send();
    const files = card('Files of this run');
    await files.getByRole('img', { name: 'out/plot.png' }).waitFor();
    const titles = await files.locator('[data-operation]').evaluateAll((all) => all.map(({ title }) => title));
    assert.deepEqual(titles, ['a.txt, changed', 'old.txt, deleted', 'out/plot.png, new']);
    await click('Open out/plot.png, new');
    assert.deepEqual(await shell.asked('shell/openFile'), { path: 'out/plot.png' });
  });

  it('links the paths that are files to their lines, and copies and inserts', async () => {
    const text = [
      'See src/cart.ts:12, `cart.ts`, [the notes](my%20notes.md#L3), `Makefile`, (src/cart.ts(7,2)) and "src/cart.ts", line 9.',
      'Also app/(shop)/page.tsx:2, `app/(shop)/page.tsx:3`, `src/cart.ts:4 total`, `cart.ts:5–6` and [here](cart.ts:7).',
      'Not none.ts:1, `x.ts`, e.g. Node.js, https://example.invalid/src/cart.ts or `../outside.txt`.',
      '```\nsrc/cart.ts\n```',
    ].join('\n\n');
    const paths = [
      'src/cart.ts',
      'my notes.md',
      'Makefile',
      'app/(shop)/page.tsx',
      'a/x.ts',
      'b/x.ts',
      '../outside.txt',
    ];
    const files = Object.fromEntries(paths.map((path) => [path, '']));
    const { send, log, click, shell, page } = await open({ files, replies: [text], context: { editor: true } });
    await send();
    const links = log.locator('.file-link');
    await links.first().press('Enter');
    assert.deepEqual(await shell.asked('shell/openFile'), { path: 'src/cart.ts', line: 12 });
    assert.deepEqual(await links.evaluateAll((all) => all.map((link) => [link.textContent, link.title])), [
      ['src/cart.ts:12', 'Open src/cart.ts at line 12'],
      ['cart.ts', 'Open src/cart.ts'],
      ['the notes', 'Open my notes.md at line 3'],
      ['Makefile', 'Open Makefile'],
      ['src/cart.ts(7,2)', 'Open src/cart.ts at line 7'],
      ['src/cart.ts', 'Open src/cart.ts at line 9'],
      ['app/(shop)/page.tsx:2', 'Open app/(shop)/page.tsx at line 2'],
      ['app/(shop)/page.tsx:3', 'Open app/(shop)/page.tsx at line 3'],
      ['src/cart.ts:4', 'Open src/cart.ts at line 4'],
      ['cart.ts:5–6', 'Open src/cart.ts at line 5'],
      ['here', 'Open src/cart.ts at line 7'],
    ]);
    await click('Insert at the cursor');
    assert.deepEqual(await shell.asked('shell/insertCode'), { text: 'src/cart.ts' });
    await click('Copy the Answer');
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), text);
  });

  it('scrolls to a message that a search found, pages back', async () => {
    const reads = calls(...Array.from({ length: 60 }, () => call('read_file', { path: 'a.txt' })));
    const replies = [reads, { ...reads, text: 'A quokka.' }, ...Array(4).fill(reads), 'Done.'];
    const lab = await openLab({ files: { 'a.txt': 'a' }, replies });
    const { sessionId } = await lab.run();
    const { log, see, button, page, shell } = await open({ lab, context: { sessionId } });
    await see('Done.');
    assert.doesNotMatch(await log.textContent(), /quokka/);
    const [{ itemId }] = (await shell.client.call('session/search', { query: 'quokka' })).items;
    await shell.notify('shell/showItem', { sessionId, itemId });
    await button('Scroll to the end').waitFor();
    await painted(page);
    const below = (await log.getByText('A quokka.').boundingBox()).y - (await log.boundingBox()).y;
    assert.ok(below >= 0 && below < 50, `${below} pixels below the top`);
  });

  it('fits a narrow panel, whatever it holds', async () => {
    const long = 'x'.repeat(200);
    const text = `${long}\n\n\`\`\`\n${long}\n\`\`\`\n\n| ${long} |\n|-|\n| a |`;
    const asks = [call('write_file', { path: `${long}.txt`, content: long }), call('run_command', { command: long })];
    const { send, card, page } = await open({ replies: [{ text, calls: asks }] });
    await send(long);
    await card('Review').waitFor();
    const widths = await page
      .locator('#root, .scroller, .waits')
      .evaluateAll((all) => all.map((box) => box.scrollWidth - box.clientWidth));
    assert.deepEqual(widths, [0, 0, 0]);
  });
});
