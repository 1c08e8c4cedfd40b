import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { findProgram } from './programs.ts';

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
