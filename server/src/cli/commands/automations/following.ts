// Follows the first try of an occurrence, as `cairn run` follows a run.
import type { Client } from '../../../../../protocol/client.ts';
import { CairnError } from '../../../../../protocol/errors.ts';
import type { Occurrence } from '../../../../../protocol/methods/automations.ts';
import type { Context } from '../../context.ts';
import { followRun, type FollowFlags, type Target } from '../../follow-run.ts';
import { timeIn } from './showing.ts';

/** Those that came after it while this command looked. They never overlap, so they are few. */
const LATER = 20;

async function until(
  client: Client,
  { id, automationId }: Occurrence,
  check: (now: Occurrence) => unknown,
): Promise<Occurrence> {
  for (let after: string | undefined; ;) {
    after = (await client.call('automation/watch', { after })).cursor;
    const { items } = await client.call('automation/occurrences', { automationId, limit: LATER });
    const now = items.find((it) => it.id === id);
    if (!now)
      throw new CairnError('not_found', `Later ones have followed it. See: cairn automations show ${automationId}`);
    if (now.endedAt || now.retryAt || check(now)) return now;
  }
}

export async function runAndFollow(context: Context, given: string, flags: FollowFlags): Promise<void> {
  const { client, stderr } = context;
  const { id: automationId, timeZone } = await client.call('automation/get', { automationId: given });
  const retryNote = ({ retryAt }: Occurrence): string =>
    retryAt ? `It tries again on ${timeIn(timeZone, retryAt)}. To end it: cairn automations stop ${automationId}` : '';

  const beginning = client
    .call('automation/run', { automationId })
    .then((it) => until(client, it, ({ runId }) => runId));
  const starting = beginning.then((begun): Target => {
    const { sessionId, runId, error } = begun;
    if (sessionId && runId) return { sessionId, runId };
    throw new CairnError(
      'tool_failed',
      `It could not start. ${error?.message ?? 'It was stopped.'} ${retryNote(begun)}`.trim(),
    );
  });
  await followRun(context, starting, flags);

  const ended = await until(client, await beginning, ({ status }) => status === 'waiting');
  if (ended.retryAt) stderr.line(`[${retryNote(ended)}]`, 'yellow');
  if (ended.attention) stderr.line(`[It asks for attention: ${ended.attention}]`, 'yellow');
  if (ended.reviewSessionId)
    stderr.line(`[Its changes wait for review: cairn attach ${ended.reviewSessionId}]`, 'yellow');
}
