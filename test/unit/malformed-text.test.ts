// Seeded nonsense for what is read from models, users and their files: commands, front matter, mentions and edits.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import * as z from 'zod';
import { findMentions, mentionOf } from '../../protocol/mentions.ts';
import { parseMarkdown } from '../../server/src/config/front-matter.ts';
import { withArguments } from '../../server/src/text/placeholders.ts';
import { editFile } from '../../server/src/tools/files/edit-file.ts';
import { occurrences } from '../../server/src/tools/files/matching.ts';
import { scopeOf } from '../../server/src/tools/files/ripgrep.ts';
import { runCommand } from '../../server/src/tools/shell/run-command.ts';
import { locate } from '../../server/src/workspace/paths.ts';
import { parseCommand } from '../../server/src/workspace/shell.ts';
import { needs } from '../support/programs.ts';
import { scratchFolder } from '../support/scratch.ts';

const RUNS = { seed: 1, numRuns: 300 };
const holds = (...property) => fc.assert(fc.asyncProperty(...property), RUNS);
const soup = (pieces, maxLength) => fc.string({ unit: fc.constantFrom(...pieces), maxLength, size: 'max' });

describe('a malformed command', () => {
  const SIGNS = Array.from(`  '"\\;&|()<>{}[]$\`#!=*?~\n\r\t-2é`);
  const WORDS = ['a ', 'b ', '&&', '$(', '${', '$((', '<<E\n', '\nE\n', '\\\n', 'if ', 'then ', 'fi', 'case ', 'time '];
  const script = soup([...SIGNS, ...WORDS, 'sh -c ', 'sudo ', 'eval '], 30);

  it('is parsed to words, and never hides a command that comes before it', () =>
    holds(script, async (text) => {
      const { simple, wrapped } = await parseCommand(`git push\n${text}`);
      assert.deepEqual(simple[0], ['git', 'push']);
      assert.ok([...simple, ...wrapped].flat().every((word) => typeof word === 'string'));
    }));

  it('is refused when it is too long to start', () =>
    assert.rejects(runCommand.prepare({ command: '$('.repeat(64_001) }, {}), /128000 characters is the limit/));

  describe('that is taken for plain', () => {
    needs('bash');

    it('makes bash call no program that policy was not shown', async () => {
      // No builtin can be spelled with these, and with no PATH every other name comes to the handler.
      const signs = SIGNS.filter((sign) => !'[~'.includes(sign));
      const pieces = [...signs, 'a', 'a ', 'b ', ' b', '&&', '||', '\\\n', "''", '""', '>&2', '<&-'];
      const texts = fc.sample(soup(pieces, 8), RUNS);
      const plain = (await Promise.all(texts.map((text) => parseCommand(`a ${text}`)))).filter((it) => it.plain);
      assert.ok(plain.length > 50);
      const driver = String.raw`PATH=/nowhere
        command_not_found_handle() { printf -v words '%s\1' "$@"; printf '%s\2' "$words" >&9; }
        while IFS= read -r -d '' text; do (eval "$text") 9>&1 >/dev/null 2>&1 </dev/null; printf '\3'; done`;
      const input = plain.map(({ text }) => `${text}\0`).join('');
      const said = execFileSync('bash', ['-c', driver], { input, cwd: scratchFolder(), encoding: 'utf8' });
      assert.ok(said.includes('\x02'));
      for (const [index, calls] of said.split('\x03').slice(0, -1).entries()) {
        const { text, simple } = plain[index];
        const shown = simple.map((words) => `${words.join('\x01')}\x01`);
        for (const called of calls.split('\x02').slice(0, -1))
          assert.ok(shown.includes(called), JSON.stringify({ text, called, shown }));
      }
    });
  });
});

describe('malformed front matter', () => {
  const Fields = z.object({ name: z.string().optional(), description: z.string().optional() });
  const parse = (text) => parseMarkdown('SKILL.md', text, Fields);
  const KEYS = ['name: ', 'description: ', 'other: ', '\n---\n', '\n', '\n  ', '- ', '&a ', '*a', '!!', '__proto__'];

  it('gives fields, or an error with the file and a line of it', () =>
    holds(soup([...KEYS, ...Array.from(`a: \t"'[]{}|>#?%,é\0`)], 20), async (yaml) => {
      const text = `---\n${yaml}\n---\nBody.`;
      try {
        assert.match(parse(text).body, /Body\.$/);
      } catch (error) {
        assert.equal(error.code, 'config_invalid', error.stack);
        assert.ok(Number(/^SKILL\.md:(\d+): /.exec(error.message)?.[1]) <= text.split('\n').length, error.message);
      }
    }));

  it('keeps a description that is no YAML, beside keys of other agents that are none either', () => {
    const line = soup(Array.from(`a: "'[]{}#&*!,`), 20);
    return holds(line, line, async (prose, foreign) => {
      const { fields } = parse(`---\nother: ${foreign}\ndescription: Use ${prose}\n---\n`);
      assert.equal(fields.description, `Use ${prose}`.replaceAll(/ +/g, ' ').trim());
    });
  });

  it('is refused when it is long', () =>
    assert.throws(() => parse(`---\n${'a: b\n'.repeat(7000)}---\n`), /SKILL\.md:1: .* over 32,000 characters/));
});

describe("a slash command's malformed arguments", () => {
  it('go in as they are, and are never filled in themselves', () =>
    holds(soup([...Array.from(`a "'\\\n`), '$1', '$&', '$ARGUMENTS'], 20), async (typed) => {
      assert.equal(withArguments('<$ARGUMENTS>', typed, { numbered: true }), `<${typed}>`);
    }));
});

describe('malformed mentions', () => {
  const SIGNS = [...Array.from(` @@"“”\`.,:#-/\\()'，漢😀\n\r`), 'a', 'L', '0', '12', '```', ':1-2'];

  it('name only what the text holds, with lines from 1', () =>
    holds(soup(SIGNS, 30), async (text) => {
      for (const { readings, lines = { first: 1, last: 1 } } of findMentions(text)) {
        assert.ok(readings.every((path) => path && (text.includes(path) || text.includes('`'))));
        assert.ok(lines.first >= 1 && lines.last >= 1);
      }
    }));

  it('do not spoil one that is written for a path with odd signs', () => {
    const name = soup(
      SIGNS.filter((sign) => !/["“”`\n\r]/.test(sign)),
      8,
    );
    return holds(name.filter(Boolean), async (path) => {
      const [{ readings, lines }] = findMentions(`See ${mentionOf(path)} now.`);
      assert.deepEqual([readings[0], lines], [path, undefined]);
    });
  });
});

describe('a malformed edit', () => {
  const text = (maxLength) => soup([...Array.from('aab \t\n\n\r\uFEFF😀'), '\r\n', '$&', '  '], maxLength);
  const solid = (whole) => whole.replaceAll(/\s/g, '');

  it('is refused with a reason, or changes only what it names', () =>
    holds(text(20), text(4), text(4), fc.boolean(), async (before, old_text, new_text, replace_all) => {
      const place = { path: '/f', label: 'f', inside: true };
      const workspace = { locate: () => place, isSecret: () => false, readText: async () => before, check() {} };
      const outcome = await editFile
        .prepare({ path: 'f', old_text, new_text, replace_all }, { workspace })
        .catch((error) => assert.equal(error.name, 'WorkspaceError', error.stack));
      if (!outcome) return;
      // Apart from whitespace, some occurrences have become the new text.
      const [from, to] = [solid(old_text), solid(new_text)];
      const becomes = (old, fresh, mayReplace) =>
        old + fresh === '' ||
        (old && old[0] === fresh[0] && becomes(old.slice(1), fresh.slice(1), mayReplace)) ||
        (mayReplace &&
          from + to !== '' &&
          old.startsWith(from) &&
          fresh.startsWith(to) &&
          becomes(old.slice(from.length), fresh.slice(to.length), replace_all));
      assert.ok(becomes(solid(before), solid(outcome.change.after), true));
    }));

  it('is looked for at every place, in text that repeats', () =>
    holds(soup('aaaab', 80), soup('aaaab', 20).filter(Boolean), async (whole, sought) => {
      const places = [...Array(whole.length).keys()].filter((at) => whole.startsWith(sought, at));
      assert.deepEqual(occurrences(whole, sought), places);
    }));
});

describe('a malformed glob', () => {
  const root = import.meta.dirname;
  const scope = (glob) => scopeOf(locate(root, '.'), glob, root);

  it('matches or does not, or is refused with a reason', () =>
    holds(soup([...Array.from('a*?/{},[]()!+@|\\.-'), '**', '..'], 12), async (glob) => {
      const found = await scope(glob).catch((error) => assert.equal(error.name, 'WorkspaceError', error.stack));
      assert.ok([undefined, 'a/a.a'].includes(found?.admit('a/a.a')?.label));
    }));

  it('may end in any number of backslashes', async () =>
    assert.equal((await scope(`a${'\\'.repeat(4)}`)).admit('a'), undefined));

  it('is refused when matching could take long', async () => {
    for (const glob of ['*a'.repeat(6), '{*a,b}'.repeat(6)]) await assert.rejects(scope(glob), /over 5 stars/);
    await assert.rejects(scope('a'.repeat(1001)), /over 1000 characters/);
    assert.ok((await scope('**/{*.a,*.b,*.c,*.d,*.e,*.f,*.test.*}')).admit('x/y.f'));
  });
});
