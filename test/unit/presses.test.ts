import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { oncePerPress } from '../../client/src/review/presses.ts';

describe("a press of the review's Accept or Reject", () => {
  it('counts once when it is doubled or held down, and again after a pause', () => {
    let now;
    const clock = mock.method(performance, 'now', () => now);
    const press = oncePerPress(() => now);
    const counted = [0, 200, 700, 1100, 1500, 1900, 2400].flatMap((time) => ((now = time), press() ?? []));
    clock.mock.restore();
    assert.deepEqual(counted, [0, 700, 2400]);
  });
});
