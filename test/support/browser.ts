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
