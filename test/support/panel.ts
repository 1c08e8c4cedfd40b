// The built chat UI in Chromium, with a small shell between it and a lab's host. The page has no CSP to hide behind.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { createChosen } from '../../protocol/choices.ts';
import { CairnError } from '../../protocol/errors.ts';
import { shellMethods } from '../../protocol/shell.ts';
import { launchBrowser, watchPages } from './browser.ts';
import { afterTest } from './cleanup.ts';
import { openLab, ROOT } from './lab.ts';

const PAGE = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Cairn</title><link rel="icon" href="data:,">
<link rel="stylesheet" href="webview.css"><div id="root"></div>
<script>
  const acquireVsCodeApi = () => ({ postMessage: (message) => toShell(JSON.stringify(message)), setState() {} });
</script>
<script src="webview.js"></script>`;
const BLANK = '<!doctype html><link rel="icon" href="data:,">';
const VIEWPORT = { width: 280, height: 640 };

/** Call it in a `describe`. It gives the function that opens a panel, and takes a lab's options plus `context`. */
export function panels() {
  let browser, server, url;
  const spareTabs = [];
  const watch = watchPages();
  before(async () => {
    server = createServer((request, response) => {
      if (request.url === '/') return void response.setHeader('content-type', 'text/html').end(PAGE);
      if (request.url === '/blank') return void response.setHeader('content-type', 'text/html').end(BLANK);
      readFile(join(ROOT, 'dist/media', basename(request.url.split('?')[0]))).then(
        (bytes) => response.end(bytes),
        () => response.writeHead(404).end(),
      );
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    url = `http://127.0.0.1:${server.address().port}`;
    browser = await launchBrowser();
  });
  after(async () => {
    await browser?.close();
    server?.close();
  });
  return async ({ context, lab, ...options } = {}) => {
    lab ??= await openLab(options);
    const tab = spareTabs.pop() ?? (await openTab(browser, url));
    watch(tab.page);
    return openPanel(tab, lab, context, () => spareTabs.push(tab));
  };
}

/** A suite's tests take turns in one, since a new one costs a process, and compiles the UI and Playwright's own code anew. */
async function openTab(browser, origin) {
  const page = await browser.newPage({
    viewport: VIEWPORT,
    reducedMotion: 'reduce',
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  const devtools = await page.context().newCDPSession(page);
  let shell;
  await page.exposeFunction('toShell', (json) => void shell?.receive(JSON.parse(json)));
  return {
    page,
    load(by) {
      shell = by;
      return page.goto(origin);
    },
    async post(from, message) {
      if (from !== shell) return;
      // This fails only for a document that has gone.
      await page.evaluate((json) => postMessage(JSON.parse(json), '*'), JSON.stringify(message)).catch(() => {});
    },
    async empty() {
      shell = undefined;
      await page.goto(`${origin}/blank`);
      page.removeAllListeners('request').removeAllListeners('pageerror');
      await devtools.send('Storage.clearDataForOrigin', { origin, storageTypes: 'indexeddb,local_storage' });
      await page.mouse.move(-1, -1);
      await page.setViewportSize(VIEWPORT);
    },
  };
}

async function openPanel(tab, lab, context, giveBack) {
  const { page } = tab;
  const crashes = [];
  page.on('pageerror', (error) => crashes.push(error));
  const shell = startShell(lab, context, (message) => tab.post(shell, message));
  afterTest(async () => {
    await tab.empty();
    giveBack();
    assert.deepEqual(crashes, []);
  });
  await tab.load(shell);

  const input = page.getByRole('textbox', { name: 'Message Cairn' });
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const finished = () => page.getByRole('status').getByText('Cairn has finished').waitFor();
  return {
    lab,
    page,
    shell,
    input,
    button,
    log: page.getByRole('log'),
    card: (name) => page.getByRole('region', { name }),
    click: (name, within) => button(name, within).click(),
    see: (text, within = page) => within.getByText(text).first().waitFor(),
    finished,
    /** Until the run that says this has ended, a message would steer it. */
    answered: (text) => page.getByRole('log').getByText(text, { exact: true }).waitFor().then(finished),
    send: async (text = 'Go.', key = 'Enter') => {
      await input.fill(text);
      await input.press(key);
    },
  };
}

function startShell(lab, given, post) {
  const client = lab.connect();
  const keys = {};
  const waiting = [];
  const effects = {
    'shell/context': () => shell.context,
    'shell/showSession': ({ sessionId }) => shell.change({ sessionId }),
    'shell/choose'(chosen) {
      const { sessionId, choices } = shell.context;
      return sessionId
        ? client.call('session/update', { sessionId, ...chosen })
        : shell.change({ choices: { ...choices, ...chosen } });
    },
    async 'shell/createSession'() {
      const { workspace, choices } = shell.context;
      const sessionId = shell.context.sessionId ?? (await createChosen(client, workspace, choices));
      await shell.change({ sessionId, choices: undefined });
      return { sessionId };
    },
    'shell/storeKey': ({ variable, key }) =>
      client.call('client/lend', {
        environment: { variables: lab.variables, keys: Object.assign(keys, { [variable]: key }) },
      }),
  };

  const shell = {
    client,
    context: { workspace: lab.workspace, trusted: true, offersTour: true, ...given },
    requests: [],
    /** What it answers, by method, where an editor would. */
    answers: {},
    /** While it is set, every request for the host fails as the extension's would. */
    unreachable: false,
    /** Stands between the host's patches and the UI. Returning nothing withholds them. */
    relay: (notification) => notification,
    notify: (method, params = {}) => post({ jsonrpc: '2.0', method, params }),
    change: (fields) => shell.notify('shell/contextChanged', Object.assign(shell.context, fields)),

    /** The params of the UI's first request with this method, past or future. */
    async asked(method) {
      for (;;) {
        const request = shell.requests.find((each) => each.method === method);
        if (request) return request.params;
        await new Promise((resolve) => waiting.push(resolve));
      }
    },

    async receive({ id, method, params }) {
      shell.requests.push({ method, params });
      for (const resolve of waiting.splice(0)) resolve();
      if (id === undefined) return;
      const answer = await handle(method, params).then(
        (result) => ({ result: result ?? {} }),
        ({ message, code }) => ({ error: { code: -32000, message, data: { code } } }),
      );
      await post({ jsonrpc: '2.0', id, ...answer });
    },
  };

  async function handle(method, params) {
    if (method.startsWith('shell/')) {
      const parsed = shellMethods[method].params.parse(params);
      return (shell.answers[method] ?? effects[method])?.(parsed);
    }
    if (shell.unreachable) throw new CairnError('host_unavailable', 'The host is away.');
    return client.request(method, params);
  }

  client.listen({
    patch(notification) {
      const relayed = shell.relay(notification);
      if (relayed) void shell.notify('session/patch', relayed);
    },
    lost: () => void shell.notify('shell/connectionLost'),
  });
  return shell;
}
