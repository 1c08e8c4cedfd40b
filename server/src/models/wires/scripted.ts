// Plays a YAML file as a model. It keeps no state, so a run goes on after the host restarts.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { CairnError } from '../../../../protocol/errors.ts';
import { YamlFile } from '../../config/yaml-file.ts';
import { locate } from '../../workspace/paths.ts';
import { secretTest } from '../../workspace/secrets.ts';
import type { Wire } from '../draft.ts';
import { Failure } from '../failure.ts';
import type { ReplyPart } from '../model.ts';

const QUOTED_CHARACTERS = 200;

const Reply = z
  .strictObject({
    expect: z.string(),
    reasoning: z.string(),
    text: z.string(),
    calls: z.array(z.strictObject({ name: z.string().min(1), with: z.record(z.string(), z.unknown()).default({}) })),
  })
  .partial();

const Script = z.strictObject({
  delay_ms: z.number().min(0).max(60_000).default(0),
  replies: z.array(Reply),
  finally: z.string().optional(),
});

export function scriptedWire(path: string, root: string, secrets: readonly string[]): Wire {
  if (!existsSync(path)) throw new CairnError('model_not_configured', `There is no script at ${path}. Check its path.`);
  // Any caller can name a file, and an error about it would quote its words.
  if (secretTest(root, secrets)(locate(root, path)))
    throw new CairnError('model_not_configured', `${path} may hold secrets, so it is no script. Name another file.`);
  const file = new YamlFile(path);
  const script = file.parse(Script);

  return async ({ messages }, draft, signal) => {
    const turn = messages.filter(({ role }) => role === 'assistant').length;
    const reply = script.replies[turn] ?? (script.finally === undefined ? undefined : { text: script.finally });
    if (!reply) {
      const advice = 'Add one, add "finally: TEXT", or start a new session.';
      throw new Failure('final', `${path} has no reply number ${turn + 1}. ${advice}`);
    }
    const heard = messages
      .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
      .map((message) => ('text' in message ? message.text : ''))
      .join('\n');
    if (reply.expect !== undefined && !heard.normalize().includes(reply.expect.normalize())) {
      const [expected, got] = [reply.expect, heard.slice(0, QUOTED_CHARACTERS)].map((text) => JSON.stringify(text));
      throw new Failure('final', file.at(['replies', turn, 'expect'], `expected ${expected}, but got ${got}.`));
    }

    const stream = async (part: ReplyPart, text: string): Promise<void> => {
      for (const word of text.split(/(?<=\s)(?=\S)/)) {
        if (script.delay_ms > 0) await sleep(script.delay_ms, undefined, { signal });
        draft.append(part, word);
      }
    };
    if (reply.reasoning) await stream(draft.start('reasoning'), reply.reasoning);
    if (reply.text) await stream(draft.start('text'), reply.text);
    for (const [index, call] of (reply.calls ?? []).entries()) {
      await stream(draft.startCall(`call_${turn}_${index}`, call.name), JSON.stringify(call.with));
    }
  };
}
