import assert from 'node:assert/strict';
import { shareHost } from '../support/lab.ts';
import { gate } from '../support/model-server.ts';
import { panels } from '../support/panel.ts';

describe('Markdown in the panel', () => {
  shareHost();
  const open = panels();

  async function show(text) {
    const panel = await open({ replies: [{ text }] });
    const requests = [];
    panel.page.on('request', (request) => request.url().includes('.ttf') || requests.push(request.url()));
    await panel.send();
    await panel.finished();
    return { ...panel, requests, reply: panel.log.getByRole('article', { name: 'Cairn' }) };
  }

  it('highlights code, and copies it exactly', async () => {
    const code = 'if (a < b && c) {\n\treturn "&amp;";\n}';
    const { reply, page, click } = await show(`Try:\n\n\`\`\`js\n${code}\n\`\`\``);
    assert.deepEqual(await reply.locator('.hljs-keyword').allTextContents(), ['if', 'return']);
    // The mark soon goes again, so the page looks for it itself.
    await Promise.all([page.waitForFunction(`document.querySelector('.reply .codicon-check')`), click('Copy code')]);
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), code);
  });

  it('shows raw HTML as text, and loads nothing', async () => {
    const lines = [
      '<img src="/a.png" onerror="document.title = 1">',
      '<script src="/b.js"></script>',
      '<style>@import "/c.css";</style>',
      '<form action="/d"><input name="key"><button>Go</button></form>',
      'Inline <iframe src="/e"></iframe> <code><img src=/f></code> <!-- hidden -->',
      '<svg><image href="/g"/></svg> <meta http-equiv="refresh" content="0;url=/h">',
    ];
    const { reply, requests } = await show([...lines, '![chart](/i.png)', '```"><img src=/j>\nx\n```'].join('\n\n'));
    assert.deepEqual(await reply.locator('p').allTextContents(), [...lines, 'Image: chart']);
    assert.equal(await reply.locator('img, script, style, form, input, iframe, svg, meta, [style]').count(), 0);
    assert.deepEqual(requests, []);
  });

  it('links only to the web and to mail, and offers an image as a link', async () => {
    const targets = ['command:workbench.action.quit', 'javascript:alert(1)', 'jav&#x61;script:1', 'vscode://a/b'];
    const refused = [...targets, 'file:///a', 'data:text/html,a', '//a.test', 'a.md'].map((to) => `[no](${to})`);
    const kept = ['[web](https://a.test/)', '<me@a.test>', '![chart](https://a.test/c.png)'];
    const { reply, requests } = await show([...refused, ...kept].join(' '));
    assert.deepEqual(await reply.locator('a').evaluateAll((links) => links.map((a) => [a.text, a.href])), [
      ['web', 'https://a.test/'],
      ['me@a.test', 'mailto:me@a.test'],
      ['Image: chart', 'https://a.test/c.png'],
    ]);
    assert.deepEqual(requests, []);
  });

  it('shows text that is nested past all reason as it is', async () => {
    const { log } = await show(`${'> '.repeat(5000)}deep`);
    assert.match(await log.textContent(), /deep$/);
  });

  it('draws a text that arrives in pieces as it draws the same text whole', async () => {
    const pieces = [
      ['# Plan\n\nFirst\r\n\r\nSecond\n\n1. a\n\n2', '2'],
      ['. b\n\n| x | y |\n', '| x | y |'],
      ['|---|--:|\n| 1 | 2 |\n\n```py\nprint(1)\n\n', 'print(1)'],
      ['print(2)\n```\n\n[d]: https://a.test\n[d]: https://b.test\n\n- [x] done\n\nTitle', 'Title'],
      ['\n---\n\n> quote\n\nEnd', 'End'],
      ['.\n\nMore', 'More'],
    ].map(([text, last]) => ({ text, last, next: gate() }));
    const { send, see, log, page } = await open({
      replies: [{ text: pieces.flatMap(({ text, next }) => [text, next]) }],
    });
    await send();
    for (const { last, next } of pieces) {
      await see(last, log);
      if (last !== 'More') next.open();
    }
    const streamed = await log.locator('.markdown').innerHTML();
    await page.reload();
    assert.equal(streamed, await log.locator('.markdown').innerHTML());
  });

  it('keeps the selection, and leaves finished parts untouched, while text streams', async () => {
    const more = gate();
    const { page, send, see, finished } = await open({
      replies: [{ text: ['One.\n\nTwo.\n\nSelect these words', more, ' and **more**.\n\nThe end.'] }],
    });
    await send();
    await see('Select these words');
    await page.evaluate(() => {
      const [prompt, one, two, three] = document.querySelectorAll('[role=log] article p');
      getSelection().setBaseAndExtent(three.firstChild, 7, three.firstChild, 12);
      window.changes = [];
      const observer = new MutationObserver((records) => window.changes.push(...records.map(({ type }) => type)));
      for (const node of [prompt, one, two])
        observer.observe(node, { subtree: true, childList: true, characterData: true });
      window.kept = () => [prompt, one, two].every((node) => node.isConnected);
    });
    more.open();
    await finished();
    await see('The end.');
    assert.deepEqual(await page.evaluate(() => [String(getSelection()), window.changes, window.kept()]), [
      'these',
      [],
      true,
    ]);
  });
});
