import * as vscode from 'vscode';
import { hasCode } from '../../../protocol/errors.ts';
import type { Answer } from '../../../protocol/methods/waits.ts';
import { ask } from '../prompts.ts';
import { oncePerPress } from './presses.ts';
import type { Review } from './review.ts';
import { keyOf, reviewTabs, type ChangeWait } from './tabs.ts';

type Command = (resource?: unknown) => unknown;

export function reviewCommands(review: Review): Record<string, Command> {
  function showChange(): unknown {
    const open = reviewTabs().map(({ id }) => id);
    const wait = review.waits.find(({ id }) => open.includes(id)) ?? review.waits[0];
    return wait ? review.show(wait.id) : void vscode.window.showInformationMessage('No change is waiting for review.');
  }

  /** Acts on the diff whose button was clicked, else on the one in view. With none in view, it only shows one. */
  function onShown(act: (wait: ChangeWait) => Promise<unknown>): Command {
    return (resource) => {
      const inView = reviewTabs().filter(({ tab }) => tab.isActive);
      const key =
        resource instanceof vscode.Uri ? keyOf(resource) : (inView.find(({ tab }) => tab.group.isActive) ?? inView[0]);
      if (!key) return showChange();
      const wait = review.waits.find(({ id }) => id === key.id);
      return wait && act(wait);
    };
  }

  const answering = (act: (wait: ChangeWait) => Promise<unknown>): Command => oncePerPress(onShown(act));

  async function answer({ id }: ChangeWait, given: Answer): Promise<void> {
    await review.answer({ waitId: id, ...given }, true).catch((error: unknown) => {
      if (!hasCode(error, 'wait_closed')) throw error;
    });
  }

  function step(from: ChangeWait, by: number): Promise<void> {
    const waits = review.waitsWith(from);
    return review.show((waits.at((waits.indexOf(from) + by) % waits.length) ?? from).id);
  }

  return {
    showChange,
    nextFile: onShown((wait) => step(wait, 1)),
    previousFile: onShown((wait) => step(wait, -1)),
    acceptChange: answering((wait) => answer(wait, { decision: 'approve' })),
    rejectChange: answering((wait) => answer(wait, { decision: 'deny' })),

    acceptAll: answering(async (current) => {
      // The one in view goes last, so that the diff does not flash through the others.
      const others = review.waitsWith(current).filter(({ id }) => id !== current.id);
      for (const wait of [...others, current]) await answer(wait, { decision: 'approve' });
    }),

    rejectWithFeedback: onShown(async (wait) => {
      const reason = await ask({
        title: `Reject the change to ${wait.change.path}`,
        placeHolder: 'What should Cairn do instead? (optional)',
        ignoreFocusOut: true,
      });
      if (reason !== undefined) await answer(wait, { decision: 'deny', reason: reason.trim() || undefined });
    }),

    async rejectHunk() {
      // The diff reverts only while its right side has the focus.
      await vscode.commands.executeCommand('workbench.action.compareEditor.focusPrimarySide');
      await vscode.commands.executeCommand('diffEditor.revert');
    },
  };
}
