// Whether the panel slows down or grows with the length of a session. `npm run bench` runs it under mocha.
import { openLab } from '../support/lab.ts';
import { writeSession } from '../support/long-session.ts';
import { median } from '../support/median.ts';
import { gate } from '../support/model-server.ts';
import { panels } from '../support/panel.ts';

const SIZES = [5000, 50];
const ROUNDS = 7;
const DELTAS = 2000;

describe('the panel, with 5,000 items against 50', function () {
  this.timeout(600_000);
  const open = panels();

  it('is measured', async () => {
    const lab = await openLab();
    const models = { mock: { context_window: 100_000_000 } };
    lab.configure({ providers: { local: { type: 'openai-compatible', base_url: lab.model.url, models } } });
    const sessions = SIZES.map((size) => writeSession(lab, size));
    const { page, shell, see, send, log, card, input } = await open({ lab });
    await input.waitFor();
    const devtools = await page.context().newCDPSession(page);
    await devtools.send('Performance.enable');
    async function metrics() {
      await devtools.send('HeapProfiler.collectGarbage');
      const all = (await devtools.send('Performance.getMetrics')).metrics;
      return Object.fromEntries(all.map(({ name, value }) => [name, value]));
    }
    const size = async () => ({
      elements: await page.locator('*').count(),
      'heap, MB': (await metrics()).JSHeapUsedSize / 1e6,
    });
    /** In the page, so that the figure holds no polling. */
    const painted = (text) =>
      page
        .waitForFunction((wanted) => document.body.textContent.includes(wanted) && performance.now(), text)
        .then((time) => time.jsonValue());
    const now = () => page.evaluate(() => performance.now());

    async function measure(sessionId, round) {
      await shell.change({ sessionId: undefined });
      await card('What shall we work on?').waitFor();
      const asked = await now();
      await shell.change({ sessionId });
      const opening = (await painted('Answer')) - asked;
      const held = gate();
      const words = Array.from({ length: DELTAS }, (_, at) => (at % 50 === 49 ? 'word.\n\n' : 'word '));
      lab.model.script({ text: [`Start ${round}. `, held, ...words, `End ${round}.`] });
      await send();
      await see(`Start ${round}.`);
      const began = await now();
      held.open();
      return { 'open, ms': opening, 'stream, ms': (await painted(`End ${round}.`)) - began, ...(await size()) };
    }

    const rounds = sessions.map(() => []);
    for (let round = 0; round <= ROUNDS; round++)
      for (const [at, sessionId] of sessions.entries()) rounds[at].push(await measure(sessionId, round));
    for (const name of Object.keys(rounds[0][0])) {
      const [long, short] = rounds.map((all) => median(all.slice(1).map((figures) => figures[name])));
      console.log(`${name.padEnd(12)} ${long.toFixed(1)} against ${short.toFixed(1)} (${(long / short).toFixed(2)}×)`);
    }

    await shell.change({ sessionId: sessions[0] });
    await see('Prompt 1000.');
    const earlier = page.getByRole('button', { name: 'Show earlier messages' });
    while (await earlier.count()) await log.evaluate((box) => (box.scrollTo(0, 0), new Promise(requestAnimationFrame)));
    await see('Prompt 1.');
    console.log('After scrolling through all 5,000:', await size());
  });
});
