// A lab whose client is a window of the real editor. All suites share one editor, and a suite's tests one home and host.
import { copyFileSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { explainFailure } from './browser.ts';
import { afterAllTests, afterTest } from './cleanup.ts';
import { startEditor } from './editor.ts';
import { describeWindow } from './editor-state.ts';
import { connectTo, deleteSessions } from './homes.ts';
import { openLab } from './lab.ts';
import { needs } from './programs.ts';
import { temporaryFolder } from './scratch.ts';

let editor;
/** The window that is open between tests, with its project, and the name of every file that the project has had. */
let shared;

/**
 * Call it in a `describe`. The function that it returns opens a window on a new project, with the chat in view. Its
 * `opens` may give a workspace file instead, or nothing.
 *
 * Opening a window is most of a test's cost. A test that needs nothing of a window's start, and no settings, passes
 * `sharesWindow`. If the test before did too, it gets that window and its host, with no session, tab or earlier file.
 * A reload may bring back an earlier test's tabs, so only the first test in a window may reload it.
 */
export function useEditor() {
  let latest, isFirst;
  needs('code-server', 'chromium');
  before(async () => {
    isFirst = true;
    if (editor) return;
    editor = await startEditor();
    afterAllTests(async () => {
      await closeShared();
      await editor.close();
    });
  });
  afterEach(async function () {
    if (this.currentTest.state !== 'failed') return;
    if (shared) shared.hasFailed = true;
    if (latest) await explainFailure(this.currentTest, latest.page, () => describeWindow(latest.page, editor.logs()));
  });

  return async function openWindow({
    sharesWindow,
    settings,
    logLevel = 'warn',
    opens = (lab) => lab.folder,
    ...options
  } = {}) {
    if (sharesWindow && shared && !shared.hasFailed) await emptyShared();
    // VS Code keeps a closed file's text for a while, and would take a new file of that name for the old one.
    const isSeen = (path) => shared.names.has(basename(path));
    const reuses = sharesWindow && shared && !shared.hasFailed && !Object.keys(options.files ?? {}).some(isSeen);
    if (!reuses && (shared || isFirst)) await closeShared().then(() => editor.emptyHome());
    isFirst = false;
    if (sharesWindow) shared ??= { scratch: temporaryFolder(), names: new Set() };
    for (const path of Object.keys(options.files ?? {})) shared?.names.add(basename(path));

    const lab = await openLab({ ...options, folder: shared && projectOf(shared) });
    mkdirSync(editor.home, { recursive: true, mode: 0o700 });
    copyFileSync(join(lab.home, 'config.yaml'), join(editor.home, 'config.yaml'));
    const window = reuses ? shared.window : await editor.open(opens(lab), { logLevel, settings });
    latest = window;
    if (shared) Object.assign(shared, { window, variables: lab.variables });
    else afterTest(() => window.close());
    if (!reuses) await window.openChat();
    return { ...lab, ...window, home: editor.home, connect: () => lab.connect({ home: editor.home }) };
  };
}

const projectOf = ({ scratch }) => join(scratch, 'project');

async function emptyShared() {
  const { window, variables, names } = shared;
  const folder = projectOf(shared);
  const client = connectTo(editor.home, variables);
  try {
    for (const { id: sessionId, worktreeOf } of (await client.call('session/list', {})).items)
      if (worktreeOf) await client.call('worktree/remove', { sessionId, force: true });
    await deleteSessions(client);
  } finally {
    await client.close();
  }
  await window.panel.getByText('What shall we work on?').waitFor();
  await window.input.fill('');
  await window.clear();
  for (const path of readdirSync(folder, { recursive: true })) names.add(basename(path));
  for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true });
}

async function closeShared() {
  if (!shared) return;
  const { window, scratch } = shared;
  shared = undefined;
  await window?.close();
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
