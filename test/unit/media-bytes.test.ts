// The headers that Cairn reads itself, as a provider or a tool may garble them.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { joinClips, piecesOf, secondsOf } from '../../server/src/features/media/audio.ts';
import { sizeOf } from '../../server/src/features/media/files.ts';
import { IMAGES } from '../support/samples.ts';

const hex = (text, zeros = 0) => Buffer.concat([Buffer.from(text.replaceAll(' ', ''), 'hex'), Buffer.alloc(zeros)]);
const WAV = hex(
  '52494646 34000000 57415645 666d7420 10000000 0100 0100 08000000 10000000 0200 1000 64617461 10000000',
  16,
);
const FRAME = hex('fffb1000', 100);
const FILES = {
  'audio/wav': WAV,
  'audio/mpeg': Buffer.concat([hex('494433 0400 00 00000002', 2), FRAME, FRAME]),
  'video/mp4': hex('00000020 6d766864 00000000 00000000 00000000 00000001 00000002'),
  ...Object.fromEntries(Object.entries(IMAGES).map(([name, bytes]) => [`image/${name.replace('jpg', 'jpeg')}`, bytes])),
};

const garbled = (bytes) =>
  fc
    .tuple(
      fc.array(fc.tuple(fc.nat(47), fc.constantFrom(0, 1, 15, 127, 255)), { maxLength: 4 }),
      fc.nat(bytes.length * 2),
    )
    .map(([changes, length]) => Object.assign(Buffer.from(bytes), Object.fromEntries(changes)).subarray(0, length));

describe('a media file', () => {
  it('has its length read when it is whole', () =>
    assert.deepEqual(
      ['audio/wav', 'audio/mpeg', 'video/mp4'].map((mediaType) => secondsOf({ mediaType, bytes: FILES[mediaType] })),
      [1, 0.05, 2],
    ));

  for (const [mediaType, whole] of Object.entries(FILES)) {
    it(`is measured or left unmeasured as garbled ${mediaType}`, () => {
      const property = fc.property(garbled(whole), (bytes) => {
        const measures = [secondsOf({ mediaType, bytes }) ?? 0, ...Object.values(sizeOf({ mediaType, bytes }) ?? {})];
        assert.ok(measures.every((it) => Number.isFinite(it) && it >= 0));
      });
      fc.assert(property, { seed: 1, numRuns: 200 });
    });
  }

  it('is joined to a garbled WAV under a true header, or refused', () => {
    const property = fc.property(garbled(WAV), (bytes) => {
      let joined;
      try {
        joined = joinClips([bytes, WAV].map((it) => ({ mediaType: 'audio/wav', bytes: it }))).bytes;
      } catch (error) {
        return assert.match(error.message, /differ in format/);
      }
      assert.deepEqual([joined.readUInt32LE(4), joined.readUInt32LE(40)], [joined.length - 8, joined.length - 44]);
      // Half a sample would turn all that follows into noise.
      assert.equal(joined.length % 2, 0);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('is spoken from whole pieces of any text', () => {
    const runs = fc.tuple(fc.constantFrom('a', ' ', '. A', '😀', '\n', '日。'), fc.nat(3000));
    const property = fc.property(fc.array(runs, { maxLength: 4 }), (given) => {
      const text = `x${given.map(([piece, count]) => piece.repeat(count)).join('')}`;
      const pieces = piecesOf(text);
      assert.ok(pieces.every((it) => it && it.length <= 4096 && it.isWellFormed()));
      assert.equal(pieces.join('').replaceAll(/\s/g, ''), text.replaceAll(/\s/g, ''));
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });
});
