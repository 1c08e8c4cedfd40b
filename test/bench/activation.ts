// Whether the extension's activation waits for the host, in the real editor. `npm run bench` runs it under mocha.
import { afterAllTests } from '../support/cleanup.ts';
import { startEditor } from '../support/editor.ts';
import { openLab } from '../support/lab.ts';
import { hostPid } from '../support/processes.ts';
import { needs } from '../support/programs.ts';

const ROUNDS = 5;
/** A stopped process still takes connections, and answers none. */
const HOSTS = { answers: 'SIGCONT', 'never answers': 'SIGSTOP' };

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** By VS Code's own clock: loading the extension's code, and running `activate` until it has resolved. */
async function activationOf(window) {
  await window.openChat();
  await window.input.waitFor();
  await window.command('Developer: Show Running Extensions');
  const entry = window.page.locator('.runtime-extensions-editor .extension', { hasText: 'Cairn' });
  return Number(/(\d+)\s?ms/.exec(await entry.locator('.activation-time', { hasText: 'ms' }).innerText())[1]);
}

describe("the extension's activation", function () {
  this.timeout(600_000);
  needs('code-server', 'chromium');

  it('is measured', async () => {
    const lab = await openLab();
    await lab.connect().call('host/status', {});
    const editor = await startEditor({ variables: { CAIRN_HOME: lab.home } });
    afterAllTests(() => editor.close());

    const times = Object.fromEntries(Object.keys(HOSTS).map((host) => [host, []]));
    for (let round = 0; round <= ROUNDS; round++) {
      for (const [host, signal] of Object.entries(HOSTS)) {
        process.kill(hostPid(lab.home), signal);
        const window = await editor.open(lab.folder);
        const time = await activationOf(window).finally(() => process.kill(hostPid(lab.home), 'SIGCONT'));
        // The first round fills the caches.
        if (round > 0) times[host].push(time);
        await window.close();
      }
    }
    for (const [host, all] of Object.entries(times))
      console.log(`With a host that ${host}: ${median(all)} ms (${Math.min(...all)} to ${Math.max(...all)})`);
  });
});
