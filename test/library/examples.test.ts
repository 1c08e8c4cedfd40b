// The examples, run as a user would: against the packed package, with only its declared dependencies beside it.
// None of them closes its agent, so each also shows that the library lets a process end.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { openLab, ROOT } from '../support/lab.ts';
import { blocksOf } from '../support/manual.ts';
import { call, calls, write } from '../support/model-server.ts';

const exec = promisify(execFile);

describe("the library's examples", () => {
  let app;

  before(async () => {
    app = mkdtempSync(join(tmpdir(), 'cairn-test-'));
    const flags = ['--ignore-scripts', '--offline', '--silent', '--cache', join(app, 'cache')];
    const { stdout } = await exec('npm', ['pack', ...flags, '--pack-destination', app], { cwd: ROOT });
    const installed = join(app, 'node_modules/cairn');
    mkdirSync(installed, { recursive: true });
    await exec('tar', ['-xzf', join(app, stdout.trim()), '-C', installed, '--strip-components', '1']);
    const { dependencies } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
    for (const name of [...Object.keys(dependencies), '@types/node']) {
      mkdirSync(dirname(join(app, 'node_modules', name)), { recursive: true });
      symlinkSync(join(ROOT, 'node_modules', name), join(app, 'node_modules', name), 'junction');
    }
    cpSync(join(installed, 'examples/library'), app, { recursive: true });
    const manual = ["import { connect } from 'cairn';", ...blocksOf('docs/library.md', 'ts')];
    writeFileSync(join(app, 'manual.ts'), manual.join('\n'));
    writeFileSync(join(app, 'package.json'), '{"type": "module"}');
  });
  after(() => rmSync(app, { recursive: true, force: true }));

  const run = (lab, name, args = [], env = lab.variables) =>
    exec(process.execPath, ['--no-warnings', join(app, name), ...args], { cwd: lab.folder, env }).then(
      ({ stdout, stderr }) => ({ status: 0, stdout, stderr }),
      ({ code, stdout, stderr }) => ({ status: code, stdout, stderr }),
    );
  const printed = (...lines) => ({ status: 0, stdout: `${lines.join('\n')}\n`, stderr: '' });

  it('check against the shipped declarations, which refuse what is wrong', async () => {
    const wrong = [
      "new Agent({ temprature: 1, id: 'a' });",
      "new Agent({ blocks: [{ name: 'a', onOverflow: 'burn' }] });",
      "new Agent().tool({ name: 'a', description: 'b', input: z.object({ n: z.number() }), run: ({ n }) => n.trim() });",
      "connect().call('run/wait', { sessionId: 'a' });",
      "(await new Agent().chat('a')).outcome;",
    ];
    const lines = wrong.map((line) => `// @ts-expect-error\n${line}\n`).join('');
    writeFileSync(
      join(app, 'wrong.ts'),
      `import { Agent, connect } from 'cairn';\nimport * as z from 'zod';\n${lines}`,
    );
    const compilerOptions = { strict: true, noEmit: true, module: 'nodenext', target: 'es2023', types: ['node'] };
    writeFileSync(join(app, 'tsconfig.json'), JSON.stringify({ compilerOptions, include: ['*.ts'] }));
    const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
    await exec(process.execPath, [tsc, '-p', app]).catch((error) => assert.fail(error.stdout || error));
  });

  it("the manual's", async () => {
    const lab = await openLab({ replies: [calls(call('forecast', { city: 'Oslo' })), 'No.'] });
    assert.deepEqual(await run(lab, 'manual.ts'), printed('No.'));
    assert.deepEqual(lab.model.toolResults(), ['{"city":"Oslo","sky":"clear"}']);
  });

  it('chat.ts', async () => {
    const remember = call('core_memory_append', { block: 'pupil', content: 'No peanuts.' });
    const lab = await openLab({ replies: [calls(remember), 'Noted.', { text: ['A ', 'risotto.'] }] });
    const { stdout, ...rest } = await run(lab, 'chat.ts');
    assert.deepEqual(rest, { status: 0, stderr: '' });
    assert.match(stdout, /^Noted.\nA risotto.\n\(10 tokens\)\nCooks for two.\nNo peanuts.\n2 prompts, \d+ of 128000 /);
    const { messages, tools, temperature, max_tokens: maxTokens } = lab.model.requests.at(-1);
    assert.match(messages[0].content, /^You are a patient cooking teacher\.[^]*Cooks for two\.\nNo peanuts\./);
    assert.deepEqual(
      [temperature, maxTokens, tools.map((it) => it.function.name)],
      [0.3, 500, ['core_memory_append', 'core_memory_replace']],
    );
  });

  it('tools.ts', async () => {
    const order = calls(call('reserve', { product: 'tea', count: 2 }), call('reserve', { product: 'saffron' }));
    const lab = await openLab({ replies: [order, 'The tea is yours.'] });
    assert.deepEqual(
      await run(lab, 'tools.ts'),
      printed(
        'step 1: 2 calls\nreserve: done\nreserve: denied\nstep 2: 0 calls\nThe tea is yours.',
        "reserve: done\n{ left: 9 }\nPerhaps: [ 'reserve' ]\nBreaks: maximum: 10",
        'reserve: failed\nCause: RangeError: There is too little coffee.',
        '# Tools\n\n## shop\n\n### reserve\n\n`client:library/reserve`\n',
        'Reserves some of a product, and says how many are left.\n',
        '| Parameter | Type | Required | Constraints | Description |\n| --- | --- | --- | --- | --- |',
        '| product | string | yes | minLength: 1 |  |',
        '| count | integer | no | default: 1, minimum: 1, maximum: 10 |  |\n',
        'Example:\n\n```json\n{\n  "product": "tea",\n  "count": 2\n}\n```\n\ngives\n\n```json\n{\n  "left": 10\n}\n```\n',
      ),
    );
    assert.deepEqual(lab.model.toolResults(), [
      '{"left":10}',
      'A hook vetoed this, and it was not done. It is sold in person.',
    ]);
  });

  it('saved.ts', async () => {
    const lab = await openLab({ replies: ['The first is fine.', 'So is the second.'] });
    const env = { ...lab.variables, CAIRN_HOME: join(lab.scratch, 'shared') };
    const about = 'Reviews code, and changes nothing';
    assert.deepEqual(await run(lab, 'saved.ts', [lab.home], env), printed('The first is fine.', `${about}: 2 items`));
    await lab.killHost();
    assert.deepEqual(await run(lab, 'saved.ts', [lab.home], env), printed('So is the second.', `${about}: 4 items`));
    assert.match(JSON.stringify(lab.model.requests[1].messages), /comes with a test.*The first is fine/);
    assert.match(lab.read('reviewer.json'), /So is the second/);
    assert.equal(existsSync(env.CAIRN_HOME), false);
  });

  it('once.ts', async () => {
    const lab = await openLab({ replies: [calls(write('README.md', 'New\n')), calls(write('a.js', '1\n'))] });
    assert.deepEqual(await run(lab, 'once.ts'), { ...printed('Left for you: Create a.js'), status: 3 });
    assert.deepEqual([lab.read('README.md'), existsSync(lab.path('a.js'))], ['New\n', false]);
  });

  it('client.ts', async () => {
    const lab = await openLab({ replies: [calls(call('shout', { text: 'hello' }), call('shout', {})), 'Shouted.'] });
    assert.deepEqual(await run(lab, 'client.ts'), printed('completed: Shouted.'));
    assert.deepEqual(lab.model.toolResults(), [
      'HELLO',
      'The parameter "text" is missing. The parameters of shout are text.',
    ]);
  });
});
