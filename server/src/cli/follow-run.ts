// How `run`, `approve`, `deny`, `answer` and `attach` all end: following a run until it stops.
import { Option, type Command } from 'commander';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { followSession } from '../../../protocol/follow.ts';
import type { Answer } from '../../../protocol/methods/waits.ts';
import type { RunResult, Session, Wait } from '../../../protocol/resources.ts';
import { Progress } from '../../../protocol/progress.ts';
import { isSetUpError, OUTCOME_STATUS } from '../../../protocol/outcomes.ts';
import { giveAnswer, optionOrText } from '../../../protocol/waits.ts';
import type { Context } from './context.ts';
import { Transcript } from './transcript.ts';
import { listWaits, showHowToAnswer, showWait } from './waits.ts';

export interface FollowFlags {
  json?: boolean;
  stream: 'on' | 'off';
  /** A program answers the waits, so the terminal is never asked. */
  unattended?: boolean;
}

export interface Target {
  sessionId: string;
  runId: string;
  /** The first item to show. By default, the run's first. */
  from?: string;
  /** Or the time before which nothing is shown. */
  since?: string;
}

export function withFollowFlags(command: Command): Command {
  return command
    .addOption(new Option('--stream <on|off>', 'show replies as they are written').choices(['on', 'off']).default('on'))
    .option('--json', 'print JSON lines, of which the last is the result');
}

/** Takes the run as a promise, so that a Ctrl+C while it is being started still cancels it. That also aborts `start`. */
export async function followRun(
  context: Context,
  starting: Promise<Target>,
  flags: FollowFlags,
  start?: AbortController,
): Promise<void> {
  const { client, stdout, stderr } = context;
  let cancelling: Promise<unknown> | undefined;
  function interrupt(): void {
    start?.abort();
    // Whatever makes this fail makes `run/wait` fail too, which reports it.
    cancelling ??= starting.then(({ runId }) => client.call('run/cancel', { runId })).catch(() => {});
  }
  context.onInterrupt(interrupt);

  const { sessionId, runId, from, since = '' } = await starting;
  if (flags.json) stdout.json({ type: 'run', sessionId, runId });
  const transcript = new Transcript(stderr);
  const progress = new Progress(runId, { from, since }, (event) => {
    if (flags.stream === 'off' && (event.type === 'text' || event.type === 'withdrawn')) return;
    if (flags.json) stdout.json(event);
    else transcript.show(event);
  });
  let queued = false;
  let session: Session | undefined;
  let waits: readonly Wait[] = [];
  let onWaits: (() => void) | undefined;
  const following = followSession(client, sessionId, {
    attends: true,
    view(view, patches) {
      progress.update(view, patches);
      const wasQueued = queued;
      queued = view.state.pending.some((message) => message.kind === 'queued' && message.runId === runId);
      if (queued && !wasQueued) stderr.line("[Queued behind the session's current run.]", 'dim');
      waits = view.state.waits;
      session = view.state.session;
      onWaits?.();
    },
    error: (error) => stderr.line(`[Cannot show progress. ${messageOf(error)}]`, 'yellow'),
  });

  /** Resolves with whether the wait is over. */
  async function settle(wait: Wait): Promise<boolean> {
    const { ask } = await import('./ask.ts');
    const gone = new AbortController();
    const isGone = (): boolean => !waits.some(({ id }) => id === wait.id);
    if (isGone() && !(await listWaits(client)).some(({ id }) => id === wait.id)) return true;
    onWaits = () => isGone() && gone.abort();
    const answer = await ask(wait, { variables: context.host.environment.variables, signal: gone.signal, interrupt });
    onWaits = undefined;
    if (answer === 'no terminal') {
      showWait(stderr, wait);
      if (waits.length > 1)
        stderr.line(`[This is one of ${waits.length} that wait. "cairn waits" shows them all.]`, 'dim');
    }
    if (typeof answer === 'string' && !gone.signal.aborted) return false;
    const ours = typeof answer !== 'string' && (await giveAnswer(client, wait.id, answer));
    if (!ours && !cancelling) stderr.line('[Answered from another client.]', 'dim');
    return true;
  }

  try {
    for (;;) {
      const [result] = await Promise.all([client.call('run/wait', { runId }), following.ready]);
      // The result can overtake the last patches.
      await following.catchUp();
      stderr.endLine();
      if (session?.unread) await client.call('session/markRead', { sessionId, revision: session.revision });
      if (result.wait && cancelling) await cancelling.then(() => (cancelling = undefined));
      else if (!result.wait || flags.unattended || !(await settle(result.wait)))
        return report(context, result, flags, transcript.lastReply);
    }
  } finally {
    following.stop();
  }
}

/** `shown` is the reply that stderr has had already. */
export function report(context: Context, result: RunResult, { json }: FollowFlags, shown = ''): void {
  const { stdout, stderr } = context;
  const { outcome, text, error, wait } = result;
  if (error && isSetUpError(error.code)) throw new CairnError(error.code, error.message);
  if (wait) showHowToAnswer(stderr, wait);
  else if (outcome === 'failed') stderr.line(`cairn: ${error?.message ?? 'The run failed.'}`, 'red');
  else if (outcome !== 'completed') stderr.line(outcome === 'cancelled' ? '[Cancelled.]' : '[Timed out.]', 'yellow');
  if (error?.code.startsWith('step_'))
    stderr.line(`[For the details: cairn workflow show ${result.runId} --evidence]`, 'dim');

  if (json) stdout.json(result);
  else if ((outcome === 'completed' || wait?.gate === 'plan') && text && !(context.merged && shown === text))
    stdout.line(text);
  context.setStatus(OUTCOME_STATUS[outcome]);
}

export async function answerAndFollow(
  context: Context,
  waitId: string,
  answer: Answer,
  flags: FollowFlags,
): Promise<void> {
  const wait = (await listWaits(context.client)).find(({ id }) => id === waitId);
  if (wait?.kind === 'approval' && answer.text !== undefined) {
    throw new CairnError('invalid_params', `That wait is no question. Use "cairn approve ${waitId}" or "cairn deny".`);
  }
  if (wait?.kind === 'question' && answer.decision !== 'deny' && answer.text === undefined) {
    throw new CairnError('invalid_params', `That wait is a question. Use: cairn answer ${waitId} "YOUR ANSWER"`);
  }
  const text = wait && answer.text !== undefined ? optionOrText(wait, answer.text) : answer.text;
  const answering = context.client.call('wait/answer', { waitId, ...answer, text });
  await followRun(
    context,
    answering.then((run) => ({
      ...run,
      from: wait?.itemIds.at(wait.subagent ? -1 : 0),
      since: wait?.gate && wait.createdAt,
    })),
    flags,
  );
}
