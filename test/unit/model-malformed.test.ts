// Whatever a model's server sends, the outcome is a reply or an error for the user.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { CairnError } from '../../protocol/errors.ts';
import { Draft } from '../../server/src/models/draft.ts';
import { Failure } from '../../server/src/models/failure.ts';
import { refusal } from '../../server/src/models/refusal.ts';
import { ChatReader } from '../../server/src/models/wires/chat-reader.ts';
import { open, openServed } from '../support/ask.ts';
import { damagedJson } from '../support/malformed.ts';
import { serve } from '../support/mcp.ts';
import { chunk, DONE } from '../support/model-server.ts';
import { MODELS, TYPES } from '../support/providers/server.ts';
import { SPEECH } from '../support/providers/speech.ts';

const ignore = () => {};
const newDraft = () => new Draft({ text: ignore, reasoning: ignore, call: ignore, notice: ignore }, ignore);

function checkParts(parts) {
  for (const part of parts)
    for (const key of part.type === 'call' ? ['id', 'name', 'arguments'] : ['text'])
      assert.equal(typeof part[key], 'string');
}

describe('malformed input from a model server', () => {
  for (const type of TYPES) {
    it(`gives a reply or a clear error on the ${type} wire`, async () => {
      const lines = SPEECH[type]({ reasoning: 'Hm.', text: 'Hi', calls: [{ name: 'a', input: '{"n":1}' }] }, 1).join(
        '',
      );
      const frames = lines.match(/\{.*\}/g).map((it) => JSON.parse(it));
      const frame = (it) => (type === 'ollama' ? `${JSON.stringify(it)}\n` : `data: ${JSON.stringify(it)}\n\n`);
      let [body, cancel] = [];
      const base_url = await serve((_, response) => response.end(body));
      const on = { retry: (reason) => cancel.abort(new CairnError('model_failed', reason)) };
      const { ask } = await open({ provider: { type, base_url }, model: `local/${MODELS[type]}`, on });
      const bodies = fc.oneof(
        { weight: 4, arbitrary: damagedJson(frames).map((all) => all.map(frame).join('')) },
        fc
          .tuple(fc.nat(lines.length), fc.string())
          .map(([at, noise]) => lines.slice(0, at) + noise + lines.slice(at + 3)),
      );
      const property = fc.asyncProperty(bodies, async (given) => {
        [body, cancel] = [given, new AbortController()];
        const outcome = await ask(undefined, cancel.signal).catch((error) => error);
        if (outcome instanceof CairnError) return;
        if (outcome instanceof Error) throw outcome;
        checkParts(outcome.parts);
        for (const amount of Object.values(outcome.usage)) assert.ok(amount >= 0 && amount < Infinity, String(amount));
      });
      await fc.assert(property, { seed: 1, numRuns: 40 });
    });
  }

  it("is read or refused in each of the chat format's dialects", () => {
    const detail = { type: 'reasoning.text', index: 0, text: 'a' };
    const call = { index: 0, id: 'x', function: { name: 'a', arguments: { n: 1 } }, extra_content: {} };
    const chunks = [
      { reasoning_details: [detail, detail], content: [{ thinking: [{ text: 'r' }], text: '<think>' }] },
      { tool_calls: [call, call], refusal: 'No' },
    ].map((delta) => ({ choices: [{ delta, finish_reason: 'stop', error: null }], error: null }));
    const property = fc.property(damagedJson(chunks), (given) => {
      const draft = newDraft();
      const reader = new ChatReader(draft);
      try {
        for (const it of given) reader.read(it);
        reader.end(true);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
      }
      checkParts(draft.parts);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('is judged when it is a complaint', () => {
    const details = [{ retryDelay: '1s', violations: [{ quotaId: 'q' }] }];
    const error = { message: 'No', code: 400, param: 'p', details, metadata: { raw: { error: { message: 'No' } } } };
    const property = fc.property(damagedJson([{ error }]), (given) => {
      const { message, retryAfterMs = 0 } = refusal(given);
      assert.ok(message.startsWith('The server answered') && Number.isFinite(retryAfterMs) && retryAfterMs >= 0);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('may be a complaint that nests past what a stack holds', async () => {
    const raw = [`${'{"error":'.repeat(50_000)}1${'}'.repeat(50_000)}`];
    await assert.rejects((await openServed([{ status: 400, raw }])).ask(), { code: 'model_failed' });
  });

  it('may not hold endless calls', () => {
    const draft = newDraft();
    assert.throws(() => Array.from({ length: 10_001 }, () => draft.startCall('', 'a')), /limit of 10,000 calls/);
  });

  it('is shown as it comes when it is endless blanks', async () => {
    const { ask, heard } = await openServed([
      { raw: [...[' '.repeat(1001), ' '].map((content) => chunk({ content })), DONE] },
    ]);
    await ask();
    assert.deepEqual(heard.text, [' '.repeat(1001), ' ']);
  });
});
