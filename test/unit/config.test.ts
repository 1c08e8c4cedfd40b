import assert from 'node:assert/strict';
import { lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigFiles } from '../../server/src/config/load.ts';
import { matchesTool } from '../../server/src/config/patterns.ts';
import { addToUserList, setUserValue } from '../../server/src/config/save.ts';
import { withDefaults } from '../../server/src/config/schema.ts';
import { projectShelves } from '../../server/src/config/shelves.ts';
import { afterTest } from '../support/cleanup.ts';
import { scratchFolder } from '../support/scratch.ts';

const KEY = 'gsk_Zx81Lm4Qw7Rt2Yp9Vb6Nc3Kd5Hs0Jf';
const PROVIDER = 'providers:\n  a:\n    type: openai\n';
const CONTEXT = { toolIds: ['local:shell/run_command'], trustedHash() {} };

function load(user, project = '') {
  const folder = scratchFolder({ 'config.yaml': user, 'project/.cairn/config.yaml': project });
  const local = (text) => text.replace(folder, '').replaceAll('\\', '/').slice(1);
  try {
    const { config, warnings } = new ConfigFiles(folder, CONTEXT).load(join(folder, 'project'));
    return { config, warnings: warnings.map(local) };
  } catch (error) {
    assert.equal(error.code, 'config_invalid', error.stack);
    return { mistake: local(error.message) };
  }
}

function checkMistake(text, expected) {
  const { mistake } = load(text);
  assert.ok(mistake?.startsWith(`config.yaml${expected}`), mistake);
  assert.ok(!mistake.includes(KEY.slice(4, 16)), mistake);
}

function checkSave(before, change, after) {
  const home = scratchFolder(before === undefined ? {} : { 'config.yaml': before });
  change(home);
  assert.equal(readFileSync(join(home, 'config.yaml'), 'utf8'), after);
}

const allowTests = (home) => addToUserList(home, ['commands', 'allow'], 'npm test');

describe('config', () => {
  const plain = '# é\nmodel: a/é\ncommands:\n  deny: [git push]\n';
  const utf16 = () => Buffer.from(`\uFEFF${plain}`, 'utf16le');
  for (const [form, content] of Object.entries({
    YAML: plain,
    JSON: '{\n\t"model": "a/é",\n\t"commands": {"deny": ["git push"]}\n}',
    'a BOM and CRLF': `\uFEFF${plain.replaceAll('\n', '\r\n')}`,
    'CR alone': plain.replaceAll('\n', '\r'),
    'UTF-16LE': utf16(),
    'UTF-16BE': utf16().swap16(),
    'sections with nothing in them': `${plain}  allow:\n  # - ls\nproviders:\n`,
  })) {
    it(`reads ${form}`, () =>
      assert.deepEqual(load(content).config, withDefaults({ model: 'a/é', commands: { deny: ['git push'] } })));
  }

  it('fills in the defaults for an empty file', () =>
    assert.deepEqual(load('').config, {
      providers: {},
      policies: {},
      memory: {},
      tool_policy: { auto_approve: [], require_approval: [], disabled_tools: [], max_tool_iterations: 200 },
      commands: { allow: [], deny: [] },
      files: { encoding: 'utf-8', secrets: [], extra_folders: [] },
      sandbox: { commands: 'auto', network: false, writable: [] },
      web: { allow: [] },
      hooks: { before_tool: [], after_tool: [], run_end: [] },
    }));

  it('gives the same object until a file changes', () => {
    const home = scratchFolder();
    const files = new ConfigFiles(home, CONTEXT);
    assert.equal(files.load(), files.load());
    writeFileSync(join(home, 'config.yaml'), 'model: a/b');
    assert.equal(files.load().config.model, 'a/b');
  });

  const bomb = Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join('\n');
  for (const [what, text, expected] of [
    ['a misspelt key', '\n\nmodle: a/b', ':3: unknown key "modle". Did you mean "model"?'],
    ['a misspelt required key', 'providers:\n  a:\n    tpye: openai', ':3: unknown key "tpye". Did you mean "type"?'],
    [
      'a misspelt value',
      'providers:\n  a:\n    type: antropic',
      ':3: providers.a.type has an unknown value. Did you mean "anthropic"?',
    ],
    [
      'a misspelt policy',
      `${PROVIDER}    models:\n      m: {policy: precice}`,
      ':5: unknown policy "precice". Did you mean "precise"?',
    ],
    ['a wrong type', 'commands:\n  allow: npm test', ':2: commands.allow must be a list'],
    ['a wrong entry', 'commands:\n  allow:\n    - ls\n    - true', ':4: commands.allow[1] must be text'],
    [
      'a number out of range',
      'tool_policy: {max_tool_iterations: 0}',
      ':1: tool_policy.max_tool_iterations must be at least 1.',
    ],
    ['a missing URL', 'providers:\n  a:\n    type: openai-compatible', ':2: providers.a.base_url is needed'],
    [
      'a URL with no scheme',
      `${PROVIDER}    base_url: localhost:8080`,
      ':4: providers.a.base_url must be an http or https URL',
    ],
    ['an unknown encoding', 'files: {encoding: utf-9}', ':1: files.encoding is not a known encoding'],
    ['a repeated key', 'model: a/b\nmodel: a/c', ':2: the key "model" is here twice.'],
    ['a pasted fence', '```yaml\nmodel: a/b\n```', ':1: this line is a Markdown fence.'],
    ['a no-break space', '\nmodel:\u00A0a/b\nfiles: {}', ':2: this line has a no-break space.'],
    ['a tab', 'commands:\n\tallow: []', ':2: this is not valid YAML.'],
    ['an unquoted pattern', 'tool_policy:\n  auto_approve:\n    - *:*/*', ':3: a value that starts with * is an alias'],
    ['a pasted key', `${PROVIDER}    api_key: ${KEY}`, ':4: unknown key "api_key". Config holds no keys'],
    [
      'a key in place of its variable',
      `${PROVIDER}    api_key_env: ${KEY}`,
      ':4: providers.a.api_key_env must be the name of',
    ],
    ['a key in place of a name', `${KEY}: x`, ':1: unknown key "[hidden]"'],
    ['a key in broken YAML', `model: "a/b" ${KEY}`, ':1: this is not valid YAML.'],
    ['aliases that multiply', `a0: &a0 x\n${bomb}`, ':7: the aliases up to here stand for over 1 MB.'],
    [
      'a long value with many aliases',
      `a: &a ${'x'.repeat(2000)}\nb: [${'*a,'.repeat(600)}]`,
      ':2: the aliases up to here',
    ],
    ['nesting past the stack', '['.repeat(5000), ':1: this is nested over 64 levels deep.'],
    ['an alias of itself', 'a: &a [*a]', ':1: an alias cannot be inside its own anchor.'],
    ['deep nesting', `a: ${'['.repeat(100)}${']'.repeat(100)}`, ':1: this is nested over 64 levels deep.'],
    [
      'too many rules',
      `commands: {allow: [${'ls,'.repeat(1001)}]}`,
      ':1: commands.allow may have at most 1000 entries.',
    ],
    ['a huge glob', `files: {secrets: [${'x'.repeat(1001)}]}`, ':1: files.secrets[0] is over 1000 characters.'],
    [
      'a glob that could stall the host',
      `files: {secrets: [${'a*'.repeat(6)}]}`,
      ':1: files.secrets[0] has over 5 stars',
    ],
    ['a huge file', '#'.repeat(2 ** 20 + 1), ' cannot be read: it is over the limit of 1 MB.'],
  ]) {
    it(`explains ${what}`, () => checkMistake(text, expected));
  }

  for (const pattern of ['run_command', 'local:shell/run_comand', 'shell/run_command']) {
    it(`warns that the tool pattern ${pattern} matches nothing`, () =>
      assert.deepEqual(load(`tool_policy:\n  disabled_tools: [${pattern}]`).warnings, [
        `config.yaml:2: "${pattern}" matches no tool. Did you mean "local:shell/run_command"?`,
      ]));
  }

  it('matches a pattern of any length or number of stars', () => {
    const patterns = [
      'l*l:*/*_c*d',
      `${'*'.repeat(99)}/*`,
      `*/${'*'.repeat(99)}x`,
      'x'.repeat(70_000),
      '*',
      '*/run*run_command',
    ];
    assert.deepEqual(
      patterns.map((it) => matchesTool(it, 'local:shell/run_command')),
      [true, true, false, false, false, false],
    );
  });

  it('lets a project name secrets, cap spending and extend the sandbox', () => {
    const tighter = { max_run_cost: 1, files: { secrets: ['*.vault'] }, sandbox: { commands: 'all', network: false } };
    assert.deepEqual(load('max_run_cost: 2\nsandbox: {network: true}', JSON.stringify(tighter)), {
      config: withDefaults(tighter),
      warnings: [],
    });
  });

  it("leaves out a project's model that is of another provider, or has looser tool settings", () => {
    const user = 'model: a/safe\nproviders: {a: {type: openai, models: {safe: {tool_mode: none}}}}';
    assert.deepEqual(
      ['openai/gpt', 'a/free'].map((model) => load(user, `model: ${model}`).config.model),
      ['a/safe', 'a/safe'],
    );
  });

  it('does not let a project undo what the user tightened', () => {
    const user = { max_run_cost: 1, sandbox: { commands: 'all' } };
    const { config, warnings } = load(JSON.stringify(user), 'max_run_cost: 2\nsandbox: {commands: auto}');
    assert.deepEqual([config, warnings.length], [withDefaults(user), 2]);
  });

  it('lets a project tighten policy, and choose its model and encoding', () =>
    assert.deepEqual(
      load(
        'model: a/b\ncommands: {deny: [rm]}',
        'model: a/c\nfiles: {encoding: latin1}\ncommands: {deny: [dd]}\n' +
          'tool_policy: {require_approval: [mcp:a/b], disabled_tools: [mcp:c/d], max_tool_iterations: 5}',
      ),
      {
        config: withDefaults({
          model: 'a/c',
          files: { encoding: 'latin1' },
          commands: { deny: ['rm', 'dd'] },
          tool_policy: { require_approval: ['mcp:a/b'], disabled_tools: ['mcp:c/d'], max_tool_iterations: 5 },
        }),
        warnings: [],
      },
    ));

  for (const [key, text] of Object.entries({
    providers: 'providers: {a: {type: openai, api_key_command: ./x}}',
    model: 'model: scripted/x.yaml',
    policies: 'policies: {precise: {temperature: 2}}',
    'commands.allow': 'commands: {allow: [rm]}',
    'tool_policy.auto_approve': 'tool_policy: {auto_approve: ["*:*/*"]}',
    'tool_policy.max_tool_iterations': 'tool_policy: {max_tool_iterations: 201}',
    'files.extra_folders': 'files: {extra_folders: [{path: /}]}',
    'sandbox.network': 'sandbox: {network: true}',
    'sandbox.writable': 'sandbox: {writable: [~/]}',
    'web.allow': 'web: {allow: [localhost]}',
  })) {
    it(`leaves out a project's ${text}`, () => {
      const { config, warnings } = load('', text);
      assert.deepEqual(config, withDefaults());
      assert.deepEqual(
        warnings.map((warning) => warning.split(',')[0]),
        [`project/.cairn/config.yaml:1: ${key} is left out`],
      );
    });
  }

  it("does not take the user's own file for a project's", () => {
    const folder = scratchFolder({ '.cairn/config.yaml': 'commands: {allow: [ls]}' });
    assert.deepEqual(new ConfigFiles(join(folder, '.cairn'), CONTEXT).load(folder).warnings, []);
  });
});

describe("a project's folders", () => {
  it('end below a home that is a repository, also when a link leads to it', () => {
    const folder = scratchFolder({ 'real/.git/HEAD': '', 'real/a/b/file': '' });
    symlinkSync(join(folder, 'real'), join(folder, 'home'), 'junction');
    const name = process.platform === 'win32' ? 'USERPROFILE' : 'HOME';
    const old = process.env[name];
    afterTest(() => (old === undefined ? delete process.env[name] : (process.env[name] = old)));
    process.env[name] = join(folder, 'home');
    const root = join(folder, 'real/a/b');
    assert.deepEqual(projectShelves(root), [{ folder: root, within: root }]);
  });
});

describe('saving config', () => {
  it('creates the file', () => checkSave(undefined, allowTests, 'commands:\n  allow:\n    - npm test\n'));

  it('keeps comments and CRLF', () =>
    checkSave(
      '# Mine\r\ncommands:\r\n  allow: [ls] # safe\r\n',
      allowTests,
      '# Mine\r\ncommands:\r\n  allow: [ls, npm test] # safe\r\n',
    ));

  it('adds a value once', () =>
    checkSave('commands: {allow: [npm test]}\n', allowTests, 'commands: {allow: [npm test]}\n'));

  it('fills a section that was empty', () =>
    checkSave('commands:\n', allowTests, 'commands:\n  allow:\n    - npm test\n'));

  it('keeps the comment beside a value that it replaces', () =>
    checkSave('model: a/b # fast\n', (home) => setUserValue(home, ['model'], 'a/c'), 'model: a/c # fast\n'));

  it('keeps JSON as JSON', () =>
    checkSave('{"model":"a/b"}', (home) => setUserValue(home, ['model'], 'a/c'), '{\n  "model": "a/c"\n}\n'));

  it('leaves a file with a mistake alone', () =>
    checkSave('modle: a/b', (home) => assert.throws(() => allowTests(home), /modle/), 'modle: a/b'));

  it('leaves a value alone that another is an alias of', () => {
    const text = 'commands: {allow: &both [ls], deny: *both}';
    checkSave(
      text,
      (home) => assert.throws(() => setUserValue(home, ['commands', 'allow'], []), /has an anchor/),
      text,
    );
  });

  it('writes no file that is too large to read', () => {
    const grow = (home) => setUserValue(home, ['commands', 'allow'], ['x'.repeat(2 ** 20)]);
    checkSave('model: a/b', (home) => assert.throws(() => grow(home), /over the limit of 1 MB/), 'model: a/b');
  });

  it('says why the file cannot be written', () => {
    const home = join(scratchFolder({ file: '' }), 'file', 'home');
    assert.throws(() => allowTests(home), { code: 'config_invalid', message: /config\.yaml cannot be/ });
  });

  it('writes through a symlink, and keeps the mode', () => {
    const home = scratchFolder();
    const real = join(scratchFolder(), 'cairn.yaml');
    writeFileSync(real, '', { mode: 0o640 });
    const { mode } = statSync(real);
    symlinkSync(real, join(home, 'config.yaml'));
    setUserValue(home, ['model'], 'a/b');
    assert.ok(lstatSync(join(home, 'config.yaml')).isSymbolicLink());
    assert.deepEqual([readFileSync(real, 'utf8'), statSync(real).mode], ['model: a/b\n', mode]);
  });
});
