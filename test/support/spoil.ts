// Malformed input that is close enough to the real thing to get past the first check.
import fc from 'fast-check';

const ODD = [null, '', ' ', '\ud800', '__proto__', -1, 1.5, 1e308, true, [], [[]], [null], {}, { toString: 1 }];

function placesIn(value, path = []) {
  const inner = value instanceof Object ? Object.entries(value) : [];
  return [path, ...inner.flatMap(([key, it]) => placesIn(it, [...path, key]))];
}

function put(value, [key, ...rest], other) {
  if (key === undefined || !(value instanceof Object)) return other;
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: put(value[key], rest, other) });
}

/** The value as JSON would bring it, with up to three of its parts replaced or left out. */
export function spoiled(value) {
  const other = fc.oneof(fc.constantFrom(undefined, ...ODD), fc.jsonValue({ maxDepth: 2 }));
  const change = fc.tuple(fc.constantFrom(...placesIn(value).slice(1)), other);
  return fc
    .array(change, { minLength: 1, maxLength: 3 })
    .map((changes) => JSON.parse(JSON.stringify(changes.reduce((all, [path, it]) => put(all, path, it), value))));
}
