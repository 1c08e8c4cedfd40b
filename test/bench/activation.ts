// Whether the extension's activation waits for the host, in the real editor. `npm run bench` runs it under mocha.
import { afterAllTests } from '../support/cleanup.ts';
import { startEditor } from '../support/editor.ts';
import { openLab } from '../support/lab.ts';
import { median } from '../support/median.ts';
import { hostPid } from '../support/processes.ts';
import { needs } from '../support/programs.ts';

const ROUNDS = 5;
/** A stopped process still takes connections, and answers none. */
const HOSTS = { answers: 'SIGCONT', 'never answers': 'SIGSTOP' };

/** From the command that opens the chat to its input, and VS Code's own figure for loading the code and calling `activate`. */
async function activationOf(window) {
  const began = performance.now();
  await window.openChat();
  await window.input.waitFor();
  const input = Math.round(performance.now() - began);
  await window.command('Developer: Show Running Extensions');
  const entry = window.page.locator('.runtime-extensions-editor .extension', { hasText: 'Cairn' });
  return {
    input,
    call: Number(/(\d+)\s?ms/.exec(await entry.locator('.activation-time', { hasText: 'ms' }).innerText())[1]),
  };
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
    for (const [host, all] of Object.entries(times)) {
      const [call, input] = ['call', 'input'].map((key) => median(all.map((time) => time[key])));
      console.log(`With a host that ${host}: activation ${call} ms, the chat's input after ${input} ms`);
    }
  });
});
