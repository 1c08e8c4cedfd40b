import assert from 'node:assert/strict';
import { findSymbol } from '../../client/src/code/symbol.ts';
import { cursorAt, describe as explain, Schema, spotAt, suggest } from '../../client/src/config/schema-walk.ts';
import { JSON_SCHEMAS } from '../../server/src/config/json-schemas.ts';

const schema = Schema.parse(JSON_SCHEMAS.config);
const suggestAt = (root, ...place) => [cursorAt(...place) ?? []].flat().flatMap((spot) => suggest(root, spot));
const describeAt = (root, ...place) => explain(root, spotAt(...place));
const at = (ask, text) => ask(schema, text.replace('|', ''), text.indexOf('|'));

function undescribed(node, path) {
  if (!(node instanceof Object)) return [];
  const own = Object.entries(node.properties ?? {}).flatMap(([key, it]) => (it.description ? [] : `${path}.${key}`));
  return [...own, ...Object.entries(node).flatMap(([key, it]) => undescribed(it, `${path}.${key}`))];
}

describe("config's schema", () => {
  it('describes every key', () => assert.deepEqual(undescribed(JSON_SCHEMAS, ''), []));

  for (const [text, expected] of Object.entries({
    'commands:\n  |': 'allow deny',
    'commands:\r\n  al|\r\nmodel: a/b\r\n': 'allow deny',
    'commands:\n  allow: [ls]\n  |\nweb: {}': 'deny',
    'commands:\n  d|e: []': 'allow deny',
    'commands: { allow: [], | }': 'deny',
    'commands:\n  allow:\n    - |': '',
    'commands:\n  # |': '',
    'sandbox:\n  network: |': 'true false',
    'sandbox: { commands: a| }': 'auto all',
    'files:\n  extra_folders:\n    - |': 'path access',
    'files:\n  extra_folders:\n    - path: ~/a\n      |': 'access',
    'providers:\n  |': '',
    'providers:\n  constructor:\n    models:\n      m:\n        format: |\n': 'text json',
    'unknown:\n  |': '',
  })) {
    it(`completes ${JSON.stringify(text)}`, () =>
      assert.equal(
        at(suggestAt, text)
          .map(({ label }) => label)
          .join(' '),
        expected,
      ));
  }

  it('completes an empty file, and explains keys but not values', () => {
    assert.equal(at(suggestAt, '# Mine.\n|')[0].label, 'model');
    assert.match(
      at(describeAt, 'providers:\n  a:\n    ty|pe: openai'),
      /^The API that it speaks\.\n\nOne of `openai-compatible`/,
    );
    assert.equal(at(describeAt, 'model: a|/b'), undefined);
  });
});

describe('a symbol that a model names', () => {
  it('is the whole word on the nearest line, and the last part of a dotted name', () => {
    const text = 'total\r\nsubtotal $total\r\ntotal = cart.total()\r\n\r\ngröße';
    const find = (line, symbol) => Object.values(findSymbol(text, line, symbol));
    assert.deepEqual(
      [find(2, 'total'), find(99, 'total'), find(3, 'cart.total()'), find(1, '$total'), find(1, 'größe')],
      [
        [0, 0],
        [2, 0],
        [2, 13],
        [1, 9],
        [4, 0],
      ],
    );
    for (const symbol of ['gr', '', '.*']) assert.throws(() => find(1, symbol), /is not in that file/);
  });
});
