// The chat for a program, or for a terminal that cannot be drawn on: a message a line, each run as `cairn run` would.
import { createInterface } from 'node:readline';
import * as z from 'zod';
import { CairnError, fromWire, messageOf } from '../../../../protocol/errors.ts';
import { Answer } from '../../../../protocol/methods/waits.ts';
import { OUTCOME_STATUS } from '../../../../protocol/outcomes.ts';
import type { Context } from '../context.ts';
import { answerAndFollow, followRun, type FollowFlags } from '../follow-run.ts';
import { onTerminal } from '../questions.ts';
import { openSession, runParams, type RunFlags } from '../run-flags.ts';
import { statusOfError } from '../status.ts';

const Message = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('prompt'), text: z.string() }),
  Answer.extend({ type: z.literal('answer'), waitId: z.string() }).strict(),
]);
type Message = z.infer<typeof Message>;

export function parseMessage(line: string): Message {
  try {
    return Message.parse(JSON.parse(line));
  } catch (error) {
    const faults =
      error instanceof z.ZodError && error.issues.map(({ path, message }) => [...path, message].join(': '));
    throw new CairnError(
      'invalid_params',
      `That line is no message (${faults ? faults.join('; ') : messageOf(error)}). Send plain text, ` +
        '{"type": "prompt", "text": …} or {"type": "answer", "waitId": …, "decision": …}.',
    );
  }
}

/** The terminal is let go between messages, because a run asks on it too. */
async function* typedLines(context: Context): AsyncGenerator<string> {
  for (;;) {
    const typed = await onTerminal(context, (read) =>
      read('> ').then((line) => (line === undefined ? line : { line })),
    );
    if (typeof typed === 'string') return;
    yield typed.line;
  }
}

export async function chatByLines(context: Context, given: RunFlags & FollowFlags, first?: string): Promise<void> {
  const { client, stdout, stderr } = context;
  const flags = { ...given, unattended: given.json };
  let sessionId: string | undefined;

  async function send(message: Message): Promise<void> {
    if (message.type === 'answer') {
      const { type: _, waitId, ...answer } = message;
      return answerAndFollow(context, waitId, answer, flags);
    }
    const id = (sessionId ??= await openSession(context, flags));
    const params = { ...runParams(context, flags), sessionId: id, prompt: message.text, supersede: true };
    const starting = client.call('run/start', params).then(({ runId }) => ({ sessionId: id, runId }));
    await followRun(context, starting, flags);
    flags.file = undefined;
  }

  async function take(read: () => Message): Promise<void> {
    try {
      await send(read());
    } catch (cause) {
      const { code, message } = fromWire(cause);
      if (flags.json) stdout.json({ type: 'error', code, message });
      else stderr.line(`cairn: ${message}`, 'red');
      context.setStatus(statusOfError(code));
    }
    context.onInterrupt(() => process.exit(OUTCOME_STATUS.cancelled));
  }

  if (first?.trim()) await take(() => ({ type: 'prompt', text: first }));
  const isTyped = process.stdin.isTTY && !flags.json;
  for await (const line of isTyped ? typedLines(context) : createInterface({ input: process.stdin })) {
    const text = line.trim();
    if (text) await take(() => (flags.json && text.startsWith('{') ? parseMessage(text) : { type: 'prompt', text }));
  }
}
