import assert from 'node:assert/strict';
import { join } from 'node:path';
import { recordWith } from '../../client/src/voice/programs.ts';
import { sentencesOf } from '../../media/src/voice/sentences.ts';
import { Take } from '../../media/src/voice/take.ts';
import { scratchFolder } from '../support/scratch.ts';
import { utterance } from '../support/voices.ts';

describe('what is said of a reply', () => {
  const REPLY = [
    '# The *plan* 🎉',
    'I fixed **the sum. It** is 3.5 in `cart_total`, see [the docs](https://a.test/x_y) or https://b.test/c?d=1.',
    '```js\nconst secret = 1. Never;\n```',
    '1. First & best\n2. [x] Second\n   - Nested',
    '| Name | Size |\n|---|---|\n| a | 2 |',
    '<pre><code>rm -rf a</code></pre>',
    'It is\nwrapped here.',
    'Ask Dr. Lee, e.g. Monday. She is a Dr.',
    '> 好的。Done!',
  ].join('\n\n');
  const SAID = ['The plan', 'I fixed the sum.', 'It is 3.5 in cart total, see the docs or b.test.', 'First & best'];
  SAID.push('Second', 'Nested', 'Name, Size', 'a, 2', 'It is wrapped here.');
  SAID.push('Ask Dr. Lee, e.g. Monday.', 'She is a Dr.', '好的。', 'Done!');

  it('has no code or signs, and is the same however it streams', () => {
    for (const step of [1, 3, 7, 20, REPLY.length]) {
      const said = [];
      for (let length = step, from = 0; length < REPLY.length + step; length += step) {
        const { sentences, end } = sentencesOf(REPLY.slice(0, length), length < REPLY.length, from);
        said.push(...sentences);
        from = end;
      }
      assert.deepEqual(said, SAID, `in steps of ${step}`);
    }
  });
});

describe('a recording', () => {
  const voice = (...lengths) =>
    Float32Array.from(new Int16Array(new Uint8Array(utterance(...lengths)).buffer, 44), (it) => it / 0x8000);
  const hum = Float32Array.from({ length: 3 * 44_100 }, (_, at) => 0.1 * Math.sin(at / 20));
  for (const [name, samples, expected] of [
    ['silence', voice(0, 3), [true, false, false]],
    ['a hum', hum, [false, false, false]],
    ['a knock', voice(0.1, 2), [false, false, false]],
    ['a breath between words', voice(1, 0.6), [false, true, false]],
    ['a pause', voice(1, 1.3), [false, true, true]],
  ])
    it(`knows ${String(name)}`, () => {
      const take = new Take();
      take.add(samples, 44_100);
      assert.deepEqual([take.isDead, take.hasSpeech, take.isAtPause], expected);
    });

  it('says when no recorder is there or works, and uses the first that does', async () => {
    const missing = [join(scratchFolder(), 'none')];
    const script = (code) => [process.execPath, '-e', code];
    const broken = script('console.error("No such device")');
    const heard = [];
    const record = (...commands) =>
      recordWith(commands, (samples, rate) => heard.push([samples.toString(), rate]), new AbortController().signal);
    await assert.rejects(record(missing), /found no .*none\. Install ffmpeg or sox/);
    await assert.rejects(record(broken, missing), /Nothing could be recorded.*cairn\.recorder.*No such device/s);
    await record(missing, script('process.stdout.write("abcde")'), broken);
    assert.deepEqual(heard, [['abcd', 16_000]]);
  });
});
