import assert from 'node:assert/strict';
import { findSymbol } from '../../client/src/code/symbol.ts';
import { cursorAt, describe as explain, keysAt, Schema, spotAt, suggest } from '../../client/src/config/schema-walk.ts';
import { referencesAt } from '../../client/src/config/workflow-names.ts';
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

describe("a workflow's completion", () => {
  const HEAD = `params: { since: { default: 1 } }
steps:
  - { id: log, tool: local:shell/run_command }
  - { id: each, foreach: [1], steps: [{ id: inner, ask: Why }] }
  - id: both
    parallel:
      - { id: plan, prompt: Plan, schema: { type: object, properties: { files: { type: array } } } }
`;
  const workflow = Schema.parse(JSON_SCHEMAS.workflow);
  function labels(text, offset) {
    const spot = cursorAt(text, offset);
    const references = referencesAt(spot, text.slice(0, offset));
    return (references ? keysAt(...references) : suggest(workflow, spot)).map(({ label }) => label).join(' ');
  }

  for (const [tail, expected] of Object.entries({
    '      - retry:\n          |': 'times delay backoff max_delay',
    '      - on_error: |': 'fail continue',
    '      - on_error:\n          - steps:\n              - read_only: |': 'true false',
    '      - when: steps.|': 'log each',
    '  - when: steps.|\n  - id: later': 'log each both plan',
    '  - assert: size(steps.log.e|) > 0': 'status error text output json exit_code stdout',
    '  - ask: Is it ${params.|}?': 'since',
    '  - ask: "${params.since} and steps.|"': '',
    '  - prompt: >\n      One.\n      ${steps.plan.json.|': 'files',
    '  - foreach: |': 'params steps',
    '  - foreach: [1]\n    as: file\n    with: { path: "${|}" }': 'params steps file index',
    '  - id: last\n    on_error:\n      - ask: ${|}': 'params steps error',
    '  - id: last\n    on_error:\n      - ask: ${steps.|}': 'log each both plan last',
    'output: ${steps.each.results[params.since].steps.inner.|}': 'status error answer',
    'output: ${steps["plan"].|}': 'status error text json',
    'output: ${steps.each.results[params.|]}': 'since',
    '  - &loop { steps: [*loop], when: steps.| }': '',
  })) {
    it(`completes ${JSON.stringify(tail)}`, () =>
      assert.equal(labels(HEAD + tail.replace('|', ''), HEAD.length + tail.indexOf('|')), expected));
  }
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
