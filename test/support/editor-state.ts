// What a window of the editor shows, as text for a failed test's report.
import { readFileSync } from 'node:fs';

const LOG_LINES = 15;
const CHAT_LINES = 60;
const PARTS = {
  Tabs: '.tabs-container .tab',
  Editors: '.editor-instance .lines-content > .view-lines',
  'Quick pick': '.quick-input-widget',
  Notifications: '.notification-toast',
  Dialogs: '.monaco-dialog-box',
  Trees: '.sidebar [role=treeitem]',
  'Status bar': '.statusbar',
};

const lastLines = (text, count) => text.trim().split('\n').slice(-count);

/** It runs in the page. */
function readParts(parts) {
  const textOf = (element) =>
    (element.matches('.tab.active') ? '* ' : '') +
    (element.matches('.tab') ? element.ariaLabel : (element.querySelector('input')?.value ?? '') + element.innerText);
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
  const { tagName, className, ariaLabel } = document.activeElement;
  return [
    `Focus: ${tagName} ${className} ${ariaLabel ?? ''}`,
    ...Object.entries(parts).map(([name, selector]) => `${name}: ${JSON.stringify(shown(selector).map(textOf))}`),
  ];
}

export async function describeWindow(page, logs) {
  const lines = await page.evaluate(readParts, PARTS);
  for (const frame of page.frames()) {
    if (await frame.locator('#root').count())
      lines.push('Webview:', ...lastLines(await frame.locator('#root').ariaSnapshot(), CHAT_LINES));
  }
  for (const log of logs) lines.push(`${log}:`, ...lastLines(readFileSync(log, 'utf8'), LOG_LINES));
  return lines.join('\n');
}
