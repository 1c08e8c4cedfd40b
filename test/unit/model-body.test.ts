import assert from 'node:assert/strict';
import fc from 'fast-check';
import { BodyWriter } from '../../server/src/models/body.ts';

describe("a request's body", () => {
  it('holds its own messages, however they extend or replace the last ones, and stays as it was', () => {
    const step = fc.record({ dropped: fc.nat(3), added: fc.array(fc.string({ unit: 'grapheme' }), { maxLength: 3 }) });
    const property = fc.property(fc.array(step), (steps) => {
      const writer = new BodyWriter();
      let messages = [];
      const bodies = steps.map(({ dropped, added }) => {
        messages = [...messages.slice(0, Math.max(0, messages.length - dropped)), ...added];
        const encoded = messages.map((message) => JSON.stringify(message));
        return { messages, parts: writer.write({ model: 'm' }, encoded) };
      });
      for (const body of bodies)
        assert.equal(Buffer.concat(body.parts).toString(), JSON.stringify({ model: 'm', messages: body.messages }));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
