// Valid samples with something wrong in them. CAIRN_MALFORMED=100 tries a hundred times as many: give mocha --timeout 0.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { isErrorCode } from '../../protocol/errors.ts';

const EFFORT = Number(process.env.CAIRN_MALFORMED ?? 1);

/** `check` must pass for each of `count` inputs, which are the same every time. */
export async function forAll(inputs, count, check, seed = 12) {
  for (const input of fc.sample(inputs, { seed, numRuns: count * EFFORT })) {
    try {
      await check(input);
    } catch (cause) {
      throw new Error(
        `${cause.message.slice(0, 1000)}\nfor ${fc.stringify(Buffer.isBuffer(input) ? String(input) : input).slice(0, 3000)}`,
        { cause },
      );
    }
  }
}

/** Gives the work's result, or undefined when it is refused with one of these codes. With none, any but `internal` will do. */
export async function orRefusal(work, ...codes) {
  try {
    return await work();
  } catch (error) {
    const isNamed =
      codes.length > 0 ? codes.includes(error.code) : isErrorCode(error.code) && error.code !== 'internal';
    if (!isNamed) throw error;
    assert.doesNotMatch(error.message, /^$|Cannot read properties|is not a function|is not iterable|call stack/);
    return undefined;
  }
}

const nested = (depth) => (depth === 0 ? [] : [nested(depth - 1)]);

// None of these names a server, a program or a folder that is not the test's.
const ODD_TEXTS = [
  ['', ' ', '\n', '\0', 'a\0b', '\uD800', '\uFEFF', 'é😀', '%', '"', "'", '\\', '*', '(', '[', '${', 'a/b', 'a.b'],
  ['__proto__', 'constructor', 'toString', 'NaN', '-1', '0', '1e999', '1.5', 'x'.repeat(300), 'x'.repeat(70_000)],
  ['file://elsewhere/a', 'file:///%', 'file:///a%00b', 'file:///a%2Fb', `file:///${'x'.repeat(5000)}`],
  ['0000-01-01', '9999-12-31T23:59:59Z', '9999-12-31T23:59:59-23:00', '2027-02-30', '+275760-09-13T00:00:00Z'],
].flat();
const ODD_NUMBERS = [0, -1, 1, 0.5, 2 ** 31, 2 ** 53 - 1, -(2 ** 53 - 1), 1e308, 1e-9];

const oddText = fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...ODD_TEXTS) }, fc.string({ unit: 'binary' }));
const oddNumber = fc.constantFrom(...ODD_NUMBERS);
export const oddValue = fc.oneof(
  oddText,
  oddNumber,
  fc.constantFrom(null, true, [], {}, [null], [[]], nested(100), JSON.parse('{"__proto__": {"a": 1}}')),
  fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }),
);

function pathsIn(value, path = []) {
  const inner = value instanceof Object ? Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key])) : [];
  return [path, ...inner];
}

/** The sample, or one that the arbitrary makes, with a few of its parts replaced, removed, renamed or swapped. */
export function damagedValue(sample) {
  const harm = fc.record({ at: fc.nat(), other: fc.nat(), how: fc.nat(7), text: oddText, number: oddNumber, oddValue });
  const samples = sample instanceof fc.Arbitrary ? sample : fc.constant(sample);
  return fc.tuple(samples, fc.array(fc.noBias(harm), { minLength: 1, maxLength: 2 })).map(([whole, harms]) => {
    const root = { whole: structuredClone(whole) };
    const valueAt = (path) => path.reduce((value, key) => value[key], root);
    for (const { at, other, how, text, number, oddValue: odd } of harms) {
      const paths = pathsIn(root.whole, ['whole']);
      const path = paths[at % paths.length];
      const [holder, key, old] = [valueAt(path.slice(0, -1)), path.at(-1), valueAt(path)];
      // A value of the right type gets past the schema, to the code behind it.
      const alike = typeof old === 'number' ? number : text;
      const value = structuredClone([odd, valueAt(paths[other % paths.length]), old, old][how] ?? alike);
      const put = (name) => Object.defineProperty(holder, name, { value, enumerable: true, configurable: true });
      if (how === 2 || how === 3) {
        if (Array.isArray(holder)) holder.splice(key, 1, ...(how === 2 ? [] : [old, value]));
        else if (holder !== root && delete holder[key] && how === 3) put(text);
      } else if (Array.isArray(holder)) holder[key] = value;
      else put(key);
    }
    return root.whole;
  });
}

/** The same as JSON would bring it, and still an object or a list, as the sample is. */
export function damagedJson(sample) {
  return damagedValue(sample)
    .filter((value) => value instanceof Object && Array.isArray(value) === Array.isArray(sample))
    .map((value) => JSON.parse(JSON.stringify(value)));
}

const SIGNS = [
  ['\n', '\r', '\t', '  ', '\0', '\uFEFF', '\u2028', ':', '- ', ',', '"', "'", '\\', '{', '}', '[', ']', '<', '>', '&'],
  ['&a ', '*a', '<<: ', '? ', '!!set ', '!!binary ', '!!omap ', '!!timestamp ', '---\n', '%YAML 1.1\n---\n', '|', '#'],
  ['${', '$(', '`', '.inf', '~', '&#0;', '<![CDATA[', '<!--', '<!DOCTYPE a [<!ENTITY e "&e;">]>'],
].flat();

/** The sample's bytes, with a few stretches cut, doubled or overwritten. */
export function damagedBytes(sample) {
  const filling = fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...SIGNS) }, fc.uint8Array({ maxLength: 4 }));
  const harm = fc.record({ at: fc.nat(), length: fc.constantFrom(0, 0, 1, 3, 20, -20, 1e6), filling });
  const cut = fc.array(fc.noBias(harm), { minLength: 1, maxLength: 3 }).map((harms) =>
    harms.reduce((bytes, { at, length, filling: put }) => {
      const start = at % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, start), Buffer.from(put), bytes.subarray(Math.max(0, start + length))]);
    }, Buffer.from(sample)),
  );
  return fc.oneof(
    { weight: 20, arbitrary: cut },
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  );
}

/** Damage to the file's spelling, or to what it says. */
export function damagedFile(sample, spell = JSON.stringify) {
  return fc.oneof(
    damagedBytes(spell(sample)),
    damagedValue(sample).map((value) => Buffer.from(spell(value))),
  );
}
