// What a test does in a window of the real editor. Each step ends only once the next can safely begin.
import { basename } from 'node:path';

const PALETTE_OPENINGS = 20;
const LISTING_MS = 2000;

/** One key does it all, since the palette takes a second for each command. The last shows that the others have run. */
export const CLEAR = {
  key: 'ctrl+alt+f9',
  command: 'runCommands',
  args: {
    commands: [
      // An unsaved editor would ask before it closes.
      ...Array.from({ length: 8 }, () => 'workbench.action.revertAndCloseActiveEditor'),
      'workbench.action.closeAllGroups',
      'cairn.hideSessions',
      'cairn.hideMemory',
      'notifications.clearAll',
      // The focus comes back here at once, and to a webview only later.
      'workbench.action.focusActiveEditorGroup',
      { command: 'workbench.action.quickOpen', args: '?cleared' },
    ],
  },
};

/** It runs in the page. A notification leaves after some seconds, unless the pointer seems to be on it. */
export function keepToasts() {
  setInterval(() => {
    for (const toast of document.querySelectorAll('.notification-toast-container'))
      toast.dispatchEvent(new MouseEvent('mouseover'));
  }, 1000);
}

/**
 * It runs in the page. A list reuses its elements for other rows, so a row is found and clicked in one task. Resolves
 * with whether that happened in time. `typed` goes into the palette first, once that is open.
 */
async function clickRow({ pattern, part, typed, limitMs }) {
  const end = performance.now() + limitMs;
  for (let isTyped = typed === undefined; performance.now() < end; await new Promise(requestAnimationFrame)) {
    const input = document.querySelector('.quick-input-box input');
    if (!isTyped) {
      if (!input?.checkVisibility() || input.value !== '>') continue;
      Object.assign(input, { value: typed }).dispatchEvent(new Event('input'));
      isTyped = true;
    }
    const row = [...document.querySelectorAll(`.quick-input-list .monaco-list-row ${part}`)].find(
      (it) => it.checkVisibility() && new RegExp(pattern).test(it.textContent),
    );
    row?.click();
    if (row) return true;
  }
  return false;
}

const escaped = (text) => text.replace(/[^\w ]/g, '\\$&');

function chatIn(page, frame) {
  const panel = page.frameLocator(`iframe.webview.ready${frame}:visible`).frameLocator('#active-frame');
  const input = panel.getByRole('textbox', { name: 'Message Cairn' });
  return {
    /** The chat's document, two frames down. */
    panel,
    input,
    async send(prompt) {
      await input.fill(prompt);
      await input.press('Enter');
    },
    said: (text, options) => panel.getByText(text).first().waitFor(options),
    cardButton: (name) => panel.getByRole('button', { name, exact: true }),
  };
}

function quickInputOf(page) {
  const field = page.locator('.quick-input-box input');
  const row = (hasText) => page.locator('.quick-input-list .monaco-list-row:visible', { hasText }).first();

  /** The palette does not refresh as extensions load, and closes if a chat takes the focus. So it may be opened again. */
  async function fromPalette(typed, label) {
    const wanted = { typed, pattern: `^${escaped(label)}(…|\\.{3})?$`, part: '.label-name', limitMs: LISTING_MS };
    for (let left = PALETTE_OPENINGS; left > 0; left--) {
      await page.keyboard.press('F1');
      if (await page.evaluate(clickRow, wanted)) return;
      if (left > 1 && (await field.isVisible())) await page.keyboard.press('Escape');
    }
    throw new Error(`The palette does not list "${label}".`);
  }

  return {
    /** The text box of the open quick pick or input box. */
    field,
    /** A row of the open quick pick. */
    row,
    command: (title) => fromPalette(`>${title}`, title),
    async openFile(path) {
      await fromPalette(path, basename(path));
      await page.locator(`.editor-instance > .monaco-editor[data-uri$="/${basename(path)}"]`).waitFor();
    },
    /** Until its quick pick has gone, that holds on to the focus. */
    async pick(text) {
      const pattern = text.source ?? escaped(text);
      if (!(await page.evaluate(clickRow, { pattern, part: '', limitMs: 30_000 })))
        throw new Error(`No quick pick has a row with ${text}.`);
      await row(new RegExp(pattern)).waitFor({ state: 'hidden' });
    },
    /** Presses Enter in the quick input that shows these words, wherever the focus is. */
    async answer(words, text) {
      await page.locator('.quick-input-widget', { hasText: words }).waitFor();
      if (text !== undefined) await field.fill(text);
      await field.press('Enter');
    },
  };
}

export function drive(page) {
  const chat = chatIn(page, '[src*=webviewView]');

  /** A drawn line of the diff's `original` or `modified` side, or of a `plain` editor. */
  function line(side, text) {
    const editor = side === 'plain' ? '.editor-instance > .monaco-editor' : `.monaco-diff-editor .editor.${side}`;
    const hasText = new RegExp(escaped(text).replaceAll(' ', '\\s'));
    return page.locator(`${editor} .lines-content > .view-lines > .view-line:visible`, { hasText }).first();
  }

  async function goToEndOf(side, text) {
    await line(side, text).click();
    await page.keyboard.press('End');
  }

  return {
    page,
    ...chat,
    /** The chat of the one editor tab in view. */
    inTab: chatIn(page, ':not([src*=webviewView])'),
    ...quickInputOf(page),
    /** A chat takes the focus when it has loaded, from whatever has it by then. */
    async openChat() {
      await page.locator('.activitybar').getByRole('tab', { name: 'Cairn' }).click();
      await chat.panel.locator('#root > *').first().waitFor();
    },
    /** The first, since there may be two while one gives way to the next. */
    tab: (hasText) => page.locator('.tabs-container .tab', { hasText }).first(),
    titleButton: (name) =>
      page.locator('.editor-actions').getByRole('button', { name: new RegExp(`^${name}( \\(|$)`) }),
    toast: (hasText) => page.locator('.notification-toast', { hasText }),
    treeRow: (hasText) => page.locator('.sidebar').getByRole('treeitem').filter({ hasText }),
    line,
    goToEndOf,
    typeAfter: (side, text, typed) => goToEndOf(side, text).then(() => page.keyboard.type(typed)),
    /** Closes every editor unsaved, the notifications, and the views beside the chat. */
    async clear() {
      await page.keyboard.press('Control+Alt+F9');
      await page.waitForFunction(`document.activeElement.value === '?cleared'`);
      await page.keyboard.press('Escape');
      await page.waitForFunction(`document.activeElement.closest('.editor-group-container')`);
    },
    async reload() {
      await page.reload();
      await page.waitForSelector('.monaco-workbench .statusbar');
    },
    close: () => page.close(),
  };
}
