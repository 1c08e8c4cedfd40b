// Each example and name in the README and docs/ goes to the part of Cairn that would read it.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { pathToFileURL } from 'node:url';
import { transform } from 'esbuild';
import { parse } from 'yaml';
import { methods } from '../../protocol/methods.ts';
import { parseMessage } from '../../server/src/cli/chat/pipe.ts';
import { checkArguments, checkSynopsis, commandsIn, everyCommand, loadProgram } from '../support/command-line.ts';
import { openLab, ROOT, shareHost } from '../support/lab.ts';
import { everyToken, PAGES, tokensOf } from '../support/manual.ts';

const readJson = (path) => JSON.parse(readFileSync(join(ROOT, path), 'utf8'));
const manifest = readJson('package.json');
const settings = Object.assign({}, ...[manifest.contributes.configuration].flat().map((it) => it.properties));

const blocks = (...languages) => everyToken('code').filter(({ lang = '' }) => languages.includes(lang));
const spans = (pattern) => everyToken('codespan').filter(({ text }) => pattern.test(text));
/** Each match in the prose or the code of any page. */
const mentions = (pattern) =>
  ['text', 'codespan', 'code']
    .flatMap(everyToken)
    .filter(({ tokens }) => !tokens)
    .flatMap(({ page, text }) => (text.replaceAll('\n', ' ').match(pattern) ?? []).map((it) => ({ page, text: it })));

/** Fails with every example that `check` throws for, and if there is no example. */
async function checkEach(examples, check) {
  assert.notEqual(examples.length, 0);
  const mistakes = [];
  for (const example of examples) {
    try {
      await check(example);
    } catch (error) {
      mistakes.push(`${example.page}: ${example.text.split('\n')[0]}\n    ${error.message}`);
    }
  }
  assert.ok(mistakes.length === 0, mistakes.join('\n'));
}

describe('the manual', () => {
  describe('and the command line', () => {
    let program;
    before(() => (program = loadProgram()));

    async function checkScript({ text }) {
      for (const [name, ...args] of commandsIn(text)) if (name === 'cairn') await checkArguments(program, args);
    }

    it('has only shell examples that the command takes', () => checkEach(blocks('sh'), checkScript));

    it("has an example that it takes in each command's help", () =>
      checkEach(
        everyCommand(program)
          .slice(1)
          .map((command) => {
            let [help, page] = ['', command.name()];
            for (let above = command.parent; above; above = above.parent) page = `${above.name()} ${page}`;
            command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
            return { page, text: /\nExamples?:\n((?: {2}.*\n)+)/.exec(help)?.[1] ?? '' };
          }),
        ({ page, text }) => {
          assert.ok(text.startsWith(`  ${page}`), 'The first example must be of this command.');
          return checkScript({ text });
        },
      ));

    it('names only commands and options that exist', () => {
      // Under a heading such as `cairn memory …`, a column has the rest of each line.
      const continued = everyToken('table').flatMap(({ page, header, rows }) =>
        header.flatMap((heading, column) => {
          const start = /^`(cairn .*)…`$/.exec(heading.text)?.[1];
          const cells = start ? rows.flatMap((row) => row[column].tokens) : [];
          const rests = cells.filter(({ type, text }) => type === 'codespan' && /^[a-z]/.test(text));
          return rests.map(({ text }) => ({ page, text: start + text }));
        }),
      );
      return checkEach([...spans(/^cairn /), ...continued], ({ text }) => checkSynopsis(program, text.slice(6)));
    });
  });

  describe('and the host', () => {
    shareHost();

    /** What a block of YAML is, by its keys. */
    const YAML_CHECKS = {
      async workflow(lab, client, source) {
        const { problems } = await client.call('workflow/check', { workspace: lab.workspace, source });
        assert.deepEqual(problems, []);
      },
      async agent(lab, client, text) {
        lab.write({ 'agent.yaml': text });
        await client.call('agent/read', { file: pathToFileURL(lab.path('agent.yaml')).href });
      },
      async script(lab, client, text) {
        lab.configure({});
        lab.write({ 'script.yaml': text, 'src/cart.js': 'function total() {}\n' });
        const { outcome, error } = await (await lab.start({ model: 'scripted/script.yaml' }, client)).stop();
        assert.equal(outcome, 'completed', error?.message);
      },
      async config(lab, client, text) {
        writeFileSync(join(lab.home, 'config.yaml'), text);
        const { errors, warnings } = await client.call('config/validate', {}).finally(() => lab.configure({}));
        assert.equal([...errors, ...warnings].join('\n'), '');
      },
    };
    const KIND_BY_KEY = { steps: 'workflow', system_prompt: 'agent', replies: 'script' };

    it('has only config, agents, workflows and scripts that the host takes', async () => {
      const lab = await openLab();
      const client = lab.connect();
      await checkEach(blocks('yaml'), ({ text }) => {
        const kind = Object.keys(parse(text)).find((key) => key in KIND_BY_KEY);
        return YAML_CHECKS[KIND_BY_KEY[kind] ?? 'config'](lab, client, text);
      });
    });

    it('has only skills and slash commands that the host lists', async () => {
      const lab = await openLab();
      const client = lab.connect();
      await checkEach(blocks('markdown'), async ({ text }) => {
        const { name, description } = parse(text.split(/^---$/m)[1]);
        lab.write({ [name ? `.cairn/skills/${name}/SKILL.md` : '.cairn/commands/example.md']: text });
        const { items } = await client.call('slashCommand/list', { workspace: lab.workspace, filesOnly: true });
        assert.equal(items.find((it) => it.name === (name ?? 'example'))?.description, description);
      });
    });

    it('has only memories that can be imported', async () => {
      const lab = await openLab();
      const examples = blocks('jsonl').filter(({ page }) => page.startsWith('docs/memory'));
      await checkEach(examples, ({ text }) => lab.connect().call('memory/import', { workspace: lab.workspace, text }));
    });
  });

  it('has only JSON that parses, and that the chat takes where it is for the chat', () =>
    checkEach(blocks('json', 'jsonl'), ({ page, lang, text }) => {
      // One that starts with a key is part of a settings file.
      if (lang === 'json') JSON.parse(text.startsWith('"') ? `{${text}}` : text);
      else text.split('\n').forEach((line) => (page === 'docs/chat.md' ? parseMessage(line) : JSON.parse(line)));
    }));

  it('has only JavaScript and TypeScript that parses', () =>
    checkEach(blocks('js', 'ts'), ({ lang, text }) => transform(text, { loader: lang })));

  it('names only methods that exist', () => {
    const { notifications, clientMethods } = readJson('docs/protocol.schema.json');
    const names = Object.keys({ ...methods, ...notifications, ...clientMethods });
    const resources = new Set(names.map((name) => name.split('/')[0]));
    // LSP has methods of its own there.
    resources.delete('workspace');
    const named = spans(/^\w+\/[a-z][a-zA-Z]*$/).filter(
      // ACP's methods are named in the same way.
      ({ page, text }) => resources.has(text.split('/')[0]) && text !== 'provider/model' && page !== 'docs/acp.md',
    );
    return checkEach(named, ({ text }) => assert.ok(names.includes(text), 'There is no such method.'));
  });

  it('sends only params that a method has, and all that it needs', () =>
    checkEach(
      blocks('').flatMap(({ page, text }) =>
        (text.match(/(?<=^→ )[^←\n]*\}/gm) ?? []).map((it) => ({ page, text: it })),
      ),
      ({ text }) => {
        const [, name, sketch] = /^(\S+) (.*)$/.exec(text);
        const given = Object.keys(parse(sketch)).map((key) => key.replace(/\?$/, ''));
        const { shape } = methods[name].params;
        const unknown = given.filter((key) => !(key in shape));
        const missing = Object.keys(shape).filter((key) => !given.includes(key) && !shape[key].isOptional());
        assert.deepEqual({ unknown, missing }, { unknown: [], missing: [] });
      },
    ));

  it("names only the extension's own settings and commands", async () => {
    const { commands } = manifest.contributes;
    const ids = [...Object.keys(settings), ...commands.map(({ command }) => command)];
    const named = [...spans(/^cairn\.(?!(?:db|vsix|cmd|service)$)\w+$/), ...mentions(/(?<=")cairn\.\w+(?=":)/g)];
    await checkEach(named, ({ text }) => assert.ok(ids.includes(text), 'package.json has no such setting.'));
    const titles = commands.map(({ title }) => `Cairn: ${title.replace(/…$/, '')}`);
    await checkEach(mentions(/Cairn: [A-Z].*?(?=$|Cairn: )/g), ({ text }) => {
      assert.ok(
        titles.some((title) => text.startsWith(title)),
        'package.json has no such command.',
      );
    });
  });

  it('names only npm scripts that exist, and never installs Cairn by its bare name', async () => {
    await checkEach(mentions(/(?<=npm run (?:-s )?)[\w:-]+/g), ({ text }) => assert.ok(text in manifest.scripts));
    assert.deepEqual(mentions(/\b(?:npx|npm (?:i|install|add|exec)|(?:pnpm|yarn) \w+)(?: -\S+)* cairn(?![\w.-])/g), []);
  });

  it('links only to files and headings that exist', () => {
    const anchorsOf = (page) =>
      tokensOf(page)
        .filter(({ type }) => type === 'heading')
        .map(({ text }) => text.toLowerCase().replaceAll(/[^\p{L}\p{N}_ -]/gu, ''))
        .map((text) => text.replaceAll(' ', '-'));
    const links = [...everyToken('link'), ...everyToken('image')].filter(({ href }) => !URL.canParse(href));
    return checkEach(links, ({ page, href }) => {
      const [path, anchor] = href.split('#');
      const target = path ? posix.join(posix.dirname(page), path) : page;
      assert.ok(existsSync(join(ROOT, target)), `There is no ${target}.`);
      assert.ok(!anchor || anchorsOf(target).includes(anchor), `${target} has no heading #${anchor}.`);
    });
  });

  it("has each page in the README's table", () => {
    const rows = tokensOf('README.md').findLast(({ type }) => type === 'table').rows;
    assert.deepEqual(rows.map(([cell]) => cell.tokens[0].href).toSorted(), PAGES.toSorted());
  });
});
