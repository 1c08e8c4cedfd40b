import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { checkReferences } from '../../server/src/features/workflows/check-references.ts';
import { renderCommand } from '../../server/src/features/workflows/command-words.ts';
import { readAnswer } from '../../server/src/features/workflows/json-answers.ts';
import { paramsFromText, resolveParams } from '../../server/src/features/workflows/params.ts';
import { readWorkflow } from '../../server/src/features/workflows/read.ts';
import { isTrue, render } from '../../server/src/features/workflows/templates.ts';

function problemsOf(source) {
  const { workflow, problems, report } = readWorkflow(source, 'flow.yaml');
  if (workflow) checkReferences(workflow, report);
  return problems.map(({ line, message }) => `${line}: ${message}`);
}

describe("a workflow's file", () => {
  const LOG = 'steps:\n  - id: log\n    tool: run_command\n    with: { command: ls }\n';
  const command = (text) =>
    `steps:\n  - tool: run_command\n    with:\n      command: |\n        ${text}\n    foreach: [1]`;
  const MISTAKES = [
    ['', /^1: steps is missing/],
    ['steps:\n  - id: a\n    promt: Hi', /^3: unknown key "promt". Did you mean "prompt"/],
    ['steps:\n  - run: ls', /^2: unknown key "run". For a command, write/],
    ['steps:\n  - ls', /^2: a step must be a set of/],
    ['steps:\n  - id: a', /^2: This step does nothing/],
    ['steps:\n  - ask: A\n    prompt: B', /^2: A step has prompt or ask, not both/],
    ['steps:\n  - ask: A\n    schema: { type: object }', /^3: schema needs prompt/],
    ['steps:\n  - ask: A\n    timeout: soon', /^3: timeout must be a time such as/],
    ['steps:\n  - ask: A\n    retry: { times: 2, dealy: 1s }', /^3: unknown key "dealy". Did you mean "delay"/],
    ['steps:\n  - parallel:\n      - ask: A\n      - aks: B', /^4: unknown key "aks"/],
    ['steps:\n  - ask: A\n    parallel: true', /^3: Without foreach/],
    [`${LOG}  - id: log\n    ask: A`, /^5: The step at line 2 has the id "log" too/],
    ['params: { v: { type: string, default: 1.10 } }\nsteps: [{ ask: A }]', /^1: The default of v must be text. Put/],
    ['steps:\n  - tool: read_file\n    with: { path: ${params.a} }', /^3: .*not valid YAML.*'single quotes'/],
    [`${LOG}  - prompt: |\n      One\n      \${steps.lgo.output}`, /^7: There is no step "lgo". Did you mean "log"/],
    [`${LOG}output: \${steps.log.exitcode}`, /^5: steps.log has no "exitcode". Did you mean "exit_code"/],
    ['steps:\n  - ask: ${steps.b.answer}\n  - { id: b, ask: B }', /^2: The step "b" has not finished by then/],
    ['steps:\n  - parallel:\n      - { id: a, ask: A }\n      - ask: ${steps.a.answer}', /^4: .*has not finished/],
    [
      'steps:\n  - { id: l, foreach: [1], steps: [{ id: a, ask: A }] }\noutput: ${steps.a.answer}',
      /^3: .*results\[0\]/,
    ],
    ['steps:\n  - { id: a, prompt: A }\noutput: ${steps.a.json.x}', /^3: steps.a has json only with a schema/],
    ['steps:\n  - prompt: A\n    schema: { verdict: string }', /^3: The schema needs a type/],
    ['steps:\n  - ask: ${params.who}', /^2: There is no param "who". Declare it/],
    ['steps:\n  - ask: ${item}', /^2: In \$\{item\}: Unknown variable: item/],
    ['steps:\n  - ask: ${{ params.a }}', /^2: A reference has one pair of braces/],
    ['steps:\n  - ask: Hi ${params.a', /^2: .*has no closing brace/],
    ['steps:\n  - assert: 1 +', /^2: In \$\{1 \+\}: Unexpected token/],
    [`${LOG}  - assert: '"\${steps.log.output}" == "x"'`, /^5: .*a reference needs no quotes/],
    [command('echo ${HOME}'), /^5: .*For a shell variable, write \$NAME/],
    [command('cat <<END\n        ${item}\n        END'), /one word inside a here-document/],
    [command('echo `echo ${item}`'), /one word inside backticks/],
    [command('echo $((1 + ${item}))'), /one word inside shell arithmetic/],
    [command('[[ ${item} -gt 1 ]]'), /one word inside \[\[ \]\]/],
    [command('echo $${X:-${item}}'), /one word inside an expansion/],
    [command("echo $'${item}'"), /one word inside an expansion/],
    [command('ls # ${item}'), /one word inside a comment/],
    [command('echo \\${item}'), /one word after a backslash/],
    [command('echo "${item}'), /not valid bash/],
    [`steps:\n${'  - ask: A\n'.repeat(300)}`, /^202: A workflow may have 200 steps/],
  ];
  for (const [source, expected] of MISTAKES) {
    it(`has the one problem ${expected.source}`, () => {
      const problems = problemsOf(source);
      assert.equal(problems.length, 1, problems.join('\n'));
      assert.match(problems[0], expected);
    });
  }

  it('has every problem reported, not only the first', () =>
    assert.deepEqual(
      problemsOf('nmae: x\nsteps:\n  - aks: A\n  - ask: B\n    timeout: 0').map((it) => it.split(':')[0]),
      ['1', '3', '5'],
    ));

  const many = (count, entry) => Array.from({ length: count }, (_, at) => entry(at)).join('');
  for (const [what, source, problem] of [
    ['params', `params:\n${many(101, (at) => `  p${at}: {}\n`)}${LOG}`, /^1: params may have at most 100 entries/],
    ['references in a command', command(many(201, () => '${item} ')), /A command may have 200 references/],
    ['characters in braces', command(`\${"${'a'.repeat(10_000)}"}`), /no closing brace within 10,000 characters/],
    ['characters in a condition', `${LOG}    when: ${'a'.repeat(10_001)}`, /^5: An expression may have 10,000/],
  ]) {
    it(`is refused with too many ${what}`, () => assert.match(problemsOf(source).join(), problem));
  }

  it('reads the same with a BOM and CRLF', () => {
    const source = 'steps:\n  - prompt: |\n      One\n      Two\n';
    const read = (text) => readWorkflow(text, 'flow.yaml').workflow;
    assert.deepEqual(read(`\uFEFF${source.replaceAll('\n', '\r\n')}`), read(source));
  });
});

describe("a workflow's expressions", () => {
  const variables = {
    params: { n: 2, f: 0.5, list: ['a', 'b'], odd: { constructor: 1 } },
    steps: { 'run-tests': { output: 'a\r\n\nb\n', exit_code: 0, none: null } },
  };
  const VALUES = [
    ['${params.n}', 2],
    ['${params.list}', ['a', 'b']],
    ['n=${params.n}, ${params.list}${steps.run-tests.none}', 'n=2, ["a","b"]'],
    ['${params.n * params.f + 1} ${params.n-1}', '2 1'],
    ['${steps.run-tests.output.lines()}', ['a', 'b']],
    ['${{"a": "}", "b": params.odd.constructor}}', { a: '}', b: 1 }],
    ['${"[1, 2]".json().map(x, x + 1)}', [2, 3]],
    ['${[9 / 10, params.n / 4 * 2, int(7 / 2), "a/b"]}', [0.9, 1, 3, 'a/b']],
    ['$${HOME} $5 $$', '${HOME} $5 $$'],
    ['${"${params.n}"}', '${params.n}'],
  ];
  for (const [text, expected] of VALUES)
    it(`make ${JSON.stringify(text)}`, () => assert.deepEqual(render(text, variables), expected));

  it('take a condition bare or in braces, and only as true or false', () => {
    for (const text of ['params.n == 2', '${params.n == 2}', '${params.n} == 2 && "a" in ${params.list}'])
      assert.equal(isTrue(text, variables), true);
    assert.throws(() => isTrue('params.n', variables), /gives 2, not true or false/);
  });

  it('reach nothing of JavaScript, and stop after a second', () => {
    assert.throws(() => render('${params.list.constructor}', variables), /In \$\{params.list.constructor\}/);
    assert.throws(() => render(`\${"${'a'.repeat(50)}!".matches("^(a+)+$")}`, variables), /took over a second/);
  });

  it('put any value into a command as one word, in any quotes', () => {
    const piece = fc.constantFrom(...`'"\\$\`;&|*?~#!(){}[] \n\t-aé`.split(''), '$(echo x)', '${v}', "'\\''");
    const values = fc.sample(fc.string({ unit: piece, maxLength: 8 }), { seed: 9, numRuns: 100 });
    const command = `printf '%s\\0' \${v} "<\${v}>" '<\${v}>' a\${v}b "$(printf %s. \${v})" "it's \${v}"`;
    const script = values.map((v) => renderCommand(command, { v })).join('\n');
    assert.deepEqual(
      execFileSync('bash', [], { input: script, encoding: 'utf8' }).split('\0').slice(0, -1),
      values.flatMap((v) => [v, `<${v}>`, `<${v}>`, `a${v}b`, `${v}.`, `it's ${v}`]),
    );
  });
});

describe("a workflow's params", () => {
  const declared = [
    { name: 'count', type: 'integer', default: 1 },
    { name: 'dry', type: 'boolean', default: false },
    { name: 'files', type: 'array', default: [] },
    { name: 'kind', type: 'string', default: 'fix', enum: ['fix', 'feature'] },
    { name: 'topic', type: 'string' },
  ];
  const read = (text) => resolveParams('flow', declared, paramsFromText('flow', declared, text));

  it('are read from text by their types, and free text goes to the one that is needed', () =>
    assert.deepEqual(read('count=3 dry=yes files="a b, c" the x=1 bug'), {
      count: 3,
      dry: true,
      files: ['a b', 'c'],
      kind: 'fix',
      topic: 'the x=1 bug',
    }));

  it('are refused by name', () => {
    assert.throws(() => read(''), /needs the param "topic"/);
    assert.throws(() => read('count=1.5 x'), /"count" must be a whole number/);
    assert.throws(() => read('kind=docs x'), /"kind" must be one of: fix, feature/);
    assert.throws(() => read('cuont=1 x'), /no param "cuont". Did you mean "count"/);
  });
});

describe("an agent's answer as JSON", () => {
  const schema = { type: 'object', required: ['ok'], properties: { ok: { type: 'boolean' } } };
  it('is found in a fence or a sentence, and held to the schema', () => {
    for (const text of ['{"ok":true}', 'See [1]:\n```json\n{"ok": true}\n```', 'It is {"ok": true}.'])
      assert.deepEqual(readAnswer(text, schema), { json: { ok: true } });
    assert.match(readAnswer('{"ok": "yes"}', schema).problem, /does not fit the schema: ok: /);
    assert.deepEqual(readAnswer('Fine.', schema), { problem: 'It is not JSON.' });
  });
});
