import assert from 'node:assert/strict';
import { seriousFindings } from '../support/axe.ts';
import { shareHost } from '../support/lab.ts';
import { panels } from '../support/panel.ts';

const SHIP = `description: Ships it
params: { target: { default: staging } }
steps:
  - id: checks
    name: Run <b>all</b> the checks, whose name is too long for the panel
    steps:
      - { id: read, foreach: [a.txt, b.txt], tool: local:files/read_file, with: { path: '\${item}' } }
      - { id: notes, prompt: 'Notes for \${params.target}' }
  - { id: built, event: ci/built }
  - { id: ready, tool: local:files/read_file, with: { path: '\${steps.built.data.file}' }, retry: { times: 1, delay: 0 } }
  - { id: last, assert: true }
`;

describe('a workflow in the panel', function () {
  this.timeout(90_000);
  shareHost();
  const open = panels();

  it('runs as the target, lists its steps, takes an event, shows evidence and replays', async () => {
    const files = { '.cairn/workflows/ship.yaml': SHIP, 'a.txt': 'alpha', 'b.txt': 'beta' };
    const panel = await open({ files, replies: ['The notes.'] });
    const { lab, page, shell, button, click, see } = panel;
    const list = panel.card('Workflow ship');
    const rows = () =>
      list.getByRole('listitem').evaluateAll((all) =>
        all.map((row) => {
          const [mark, title, facts] = row.firstElementChild.children;
          const untimed = facts.textContent.replace(/( · )?[\d.]+ m?s$/, '');
          return `${row.ariaLevel} ${mark.ariaLabel} ${title.textContent.slice(0, 14)} ${untimed}`.trim();
        }),
      );

    await click('Agent: Cairn');
    await page.getByRole('menuitemradio', { name: 'ship workflow Ships it' }).click();
    await button('Workflow: ship').waitFor();
    await panel.send('production');
    const event = panel.card('Waiting for the event "ci/built"');
    await see('cairn workflow send ci/built', event);
    assert.match(JSON.stringify(lab.model.requests[0].messages), /Notes for production/);
    assert.deepEqual(await rows(), [
      '1 Done Run <b>all</b>',
      '2 Done read 2 of 2',
      '2 Done notes',
      '1 Waiting built',
      '1 Not started ready',
      '1 Not started last',
    ]);
    assert.equal(await list.getByRole('button', { name: /^Replay/ }).count(), 0);

    await event.getByRole('textbox').fill('{"file": "c.txt"}');
    await click('Send the Event');
    await button('Replay from ready').waitFor();
    assert.deepEqual((await rows()).slice(3), ['1 Done built', '1 Failed ready 2 tries', '1 Not started last']);
    await see('c.txt', list);
    assert.deepEqual([await button('Retry').count(), await button('Model: local/mock').count()], [0, 1]);
    assert.deepEqual(await seriousFindings(page), []);
    assert.equal(await list.getByRole('list').evaluate((it) => it.scrollWidth - it.clientWidth), 0);

    await click('notes', list);
    await see('Step notes', page.locator('.tool:focus'));
    await click('Open the Workflow');
    assert.deepEqual(await shell.asked('shell/openFile'), { path: lab.path('.cairn/workflows/ship.yaml'), line: 10 });

    await click('Show Evidence');
    await see('target: production');
    await page.getByRole('button', { name: /read\[1\]/ }).click();
    await see('beta', page.getByRole('group', { name: 'Output' }));
    assert.deepEqual(await seriousFindings(page), []);
    await page.keyboard.press('Escape');

    const first = shell.context.sessionId;
    lab.write({ 'c.txt': 'there' });
    await click('Replay from ready');
    await button('Replay from last').waitFor();
    assert.notEqual(shell.context.sessionId, first);
    assert.deepEqual((await rows()).slice(2), [
      '2 Done notes reused',
      '1 Done built reused',
      '1 Done ready',
      '1 Done last',
    ]);
  });

  it('starts with no input, counts down to a retry, and offers to queue a message meanwhile', async () => {
    const files = {
      '.cairn/workflows/flaky.yaml':
        'steps: [{ id: never, tool: local:files/read_file, with: { path: x }, retry: { times: 1, delay: 5m } }]',
    };
    const panel = await open({ files, context: { choices: { workflow: 'flaky' } } });
    const { page, button, click } = panel;
    await click('Run');
    await panel.see(/Next try in \d+ s/, panel.card('Workflow flaky'));
    await click('Workflow: flaky');
    await page.getByRole('menuitemradio', { name: /^Cairn/ }).click();
    await button('Agent: Cairn').waitFor();
    await panel.input.fill('Afterwards.');
    await button('Queue').waitFor();
    assert.equal(await button('Steer').count(), 0);
    await click('Stop');
    await panel.card('Workflow flaky').getByRole('img', { name: 'Stopped' }).waitFor();
    assert.equal(await page.getByRole('timer').count(), 0);
  });
});
