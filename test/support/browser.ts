import assert from 'node:assert/strict';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { seriousFindings } from './axe.ts';
import { afterTest } from './cleanup.ts';
import { findProgram, needs } from './programs.ts';

const options = (...more) => ({
  executablePath: findProgram('chromium'),
  args: [
    '--disable-gpu',
    '--disable-quic',
    '--disable-background-networking',
    '--host-resolver-rules=MAP desk.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ...more,
  ],
});

/** Headless Chromium that can reach loopback and nothing else. As desk.test, that is no secure context. The caller closes it. */
export function launchBrowser(...more) {
  return chromium.launch(options(...more));
}

/** The same with a profile on disk, without which Chromium keeps no compiled code from page to page. */
export function launchProfile(folder) {
  return chromium.launchPersistentContext(folder, options(`--disk-cache-dir=${join(folder, 'cache')}`));
}

/** Saves a screenshot, and adds what `tell` says of the page to the test's error, since a CI keeps only its log. */
export async function explainFailure(test, page, tell) {
  const path = join(
    import.meta.dirname,
    '../../.cache/failures',
    `${test.title.replace(/\W+/g, '-').slice(0, 40)}.png`,
  );
  // A page that hangs or has closed must not fail the hook, which would skip the rest of the suite.
  const told = page.screenshot({ path, timeout: 10_000 }).then(tell);
  test.err.stack += `\n\n${await told.catch((error) => `The page cannot be read. ${error.message}`)}`;
}

/**
 * Call it in a `describe`. It gives the function that opens a page, with Playwright's options, for one test. That test
 * fails if the page throws, or breaks its Content Security Policy.
 */
export function usePages(launch = () => launchBrowser()) {
  let browser;
  const watch = watchPages();
  before(async () => (browser = await launch()));
  after(() => browser?.close());
  return async (settings) => {
    const page = await browser.newPage(settings);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error));
    page.on('console', (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
    afterTest(async () => {
      await page.close();
      assert.deepEqual(faults, []);
    });
    watch(page);
    return {
      page,
      input: page.getByRole('textbox', { name: 'Message Cairn' }),
      click: (name, role = 'button') => page.getByRole(role, { name, exact: typeof name === 'string' }).click(),
      see: (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor(),
      isAccessible: async () => assert.deepEqual(await seriousFindings(page), []),
    };
  };
}

/** Call it in a `describe`. A failed test then reports what the last page given to the function shows. */
export function watchPages() {
  let latest;
  needs('chromium');
  afterEach(async function () {
    if (this.currentTest.state === 'failed' && latest)
      await explainFailure(this.currentTest, latest, () => latest.locator('body').ariaSnapshot());
  });
  return (page) => (latest = page).setDefaultTimeout(15_000);
}
