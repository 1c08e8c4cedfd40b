// The microphone of one chat. A webview may not open it, so a program records and the page gets the samples.
import * as vscode from 'vscode';
import { CairnError } from '../../../protocol/errors.ts';
import { MAX_RECORDING_SECONDS } from '../../../protocol/recording.ts';
import type { Panel } from '../chat/panel.ts';
import { recordWith, usualRecorders } from './programs.ts';

/** The page ends a recording well before, even with a wait for the first word. This is for one that hangs. */
const LONGEST_MS = MAX_RECORDING_SECONDS * 2 * 1000;

export class Microphone implements vscode.Disposable {
  readonly #panel: Panel;
  readonly #watch: vscode.Disposable;
  #current: { id: string; over: AbortController } | undefined;

  constructor(panel: Panel) {
    this.#panel = panel;
    this.#watch = panel.onDidChangeVisibility(() => panel.isAttached || this.stop());
  }

  async record(recordingId: string): Promise<void> {
    this.stop();
    const over = new AbortController();
    this.#current = { id: recordingId, over };
    const commands = await recorders();
    // The chat may be out of view.
    const sign = vscode.window.createStatusBarItem('cairn.listening', vscode.StatusBarAlignment.Right, 100);
    Object.assign(sign, { name: 'Cairn Microphone', text: '$(mic-filled) Listening', command: 'cairn.stopVoice' });
    sign.tooltip = 'Cairn is recording. Click to cancel.';
    sign.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
    sign.show();
    const limit = setTimeout(() => over.abort(), LONGEST_MS);
    try {
      await recordWith(
        commands,
        (samples, rate) =>
          this.#panel.notify('shell/recorded', { recordingId, data: samples.toString('base64'), rate }),
        over.signal,
      );
    } finally {
      clearTimeout(limit);
      sign.dispose();
    }
  }

  /** With no id, whichever is under way. */
  stop(recordingId = this.#current?.id): void {
    if (recordingId === this.#current?.id) this.#current?.over.abort();
  }

  dispose(): void {
    this.stop();
    this.#watch.dispose();
  }
}

async function recorders(): Promise<string[][]> {
  const given = vscode.workspace.getConfiguration('cairn').get<unknown>('recorder', []);
  if (!Array.isArray(given) || !given.every((word) => typeof word === 'string'))
    throw new CairnError('invalid_params', 'The setting cairn.recorder must be a list: a program, then its arguments.');
  // code-server counts as remote even on the user's own machine, so a recorder that is named always runs.
  if (given.length > 0) return [given];
  if (!vscode.env.remoteName) return usualRecorders(process.platform);
  throw new CairnError(
    'not_offered',
    'This window is remote, so Cairn runs where your microphone is not. Dictate in the dashboard (Cairn: Open Dashboard), ' +
      'or name a recorder in the remote setting cairn.recorder.',
  );
}
