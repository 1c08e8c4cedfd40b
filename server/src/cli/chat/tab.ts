// All that belongs to the chat's open session: following it, printing it, and asking about its waits.
import type { Patch } from '../../../../protocol/items.ts';
import type { View } from '../../../../protocol/view.ts';
import type { Context } from '../context.ts';
import type { FollowFlags } from '../follow-run.ts';
import type { RunFlags } from '../run-flags.ts';
import { activityRows } from './activity.ts';
import { Asking } from './asking.ts';
import type { Row } from './cells.ts';
import { Conversation } from './conversation.ts';
import type { Screen } from './screen.ts';
import { Scrollback } from './scrollback.ts';

export class Tab {
  readonly conversation: Conversation;
  readonly asking: Asking;
  readonly #screen: Screen;
  readonly #scrollback: Scrollback;
  #clock = { runId: '', start: 0 };

  constructor(context: Context, flags: RunFlags & FollowFlags, screen: Screen) {
    this.#screen = screen;
    this.#scrollback = new Scrollback(screen, flags.stream === 'on');
    this.asking = new Asking(context.client, screen, (wait) => this.#scrollback.markReviewed(wait.itemIds));
    this.conversation = new Conversation(context, flags, {
      view: (view, patches) => this.#update(view, patches),
      error: (error) => screen.report(error),
    });
  }

  /** What is above the input: the reply that is being written, and what the run is doing. */
  liveRows(): Row[] {
    const { view } = this.conversation;
    const reply = this.#scrollback.liveRows();
    const activity = view ? activityRows(view, Date.now() - this.#clock.start, this.#screen.columns) : [];
    return [...reply, ...(reply.length > 0 || !this.#screen.isAfterGap ? [[]] : []), ...activity];
  }

  /** The run goes on in the host. */
  close(): void {
    this.conversation.close();
    this.#scrollback.endReply();
    if (!this.conversation.state) return;
    const { run, session } = this.conversation.state;
    const fate = !run ? '' : run.status === 'running' ? 'The run goes on. ' : `The run is ${run.status}. `;
    this.#screen.gap();
    this.#screen.line(`${fate}To come back: cairn chat --session ${session.id}`, 'dim');
  }

  #update(view: View, patches: readonly Patch[] | undefined): void {
    this.#scrollback.update(view, patches);
    this.asking.update(view.state.waits).catch((error: unknown) => this.#screen.report(error));
    const runId = view.state.run?.id ?? '';
    if (runId !== this.#clock.runId) {
      const first = patches ? undefined : view.items.find((item) => item.runId === runId);
      this.#clock = { runId, start: first ? Date.parse(first.time) : Date.now() };
    }
    this.#screen.refresh();
  }
}
