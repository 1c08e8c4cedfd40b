import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { shellFor } from '../../server/src/workspace/programs.ts';
import { parseCommand } from '../../server/src/workspace/shell.ts';
import { Supervisor } from '../../server/src/workspace/supervisor.ts';
import { afterTest } from '../support/cleanup.ts';
import { exited, isAlive } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';

describe('parsing a command', () => {
  const check = (verb, commands, test) => {
    for (const text of commands)
      it(`${verb}: ${JSON.stringify(text.slice(0, 60))}`, async () => test(await parseCommand(text)));
  };
  const pushes = (commands) => commands.some(([first, second]) => first === 'git' && second === 'push');

  it('gives unquoted words', async () =>
    assert.deepEqual((await parseCommand(`g"i"t commit -m 'a && b' | e\\cho "x y"`)).simple, [
      ['git', 'commit', '-m', 'a && b'],
      ['echo', 'x y'],
    ]));

  check(
    'is plain',
    [
      "echo 'a && b'",
      'echo a && echo b || echo c; echo d\necho e',
      'npm test 2>&1 | tail -n 5',
      'ls >/dev/null 2>&-',
      'ls &>/dev/null',
      'wc -l < a.txt',
      'git log \\\n  --oneline',
      "grep '$(x)*' a # $(note)",
      'git diff HEAD~1 --stat=80',
      'echo \\$HOME',
    ],
    ({ plain }) => assert.equal(plain, true),
  );

  check(
    'is not plain',
    [
      'echo $(touch m)',
      'echo `touch m`',
      'echo "$(touch m)"',
      'echo $HOME',
      'echo "$\\\n(touch m)"',
      'echo ${a:-b}',
      'echo $((1))',
      'echo $[1]',
      'echo *',
      'echo {a,b}',
      "echo $'\\x41'",
      'cat <(ls)',
      'echo a > m',
      'echo a >> m',
      'echo a >& m',
      'echo a &> m',
      'echo a >| m',
      "echo <&-'' a",
      'echo a 1<> m',
      '> m',
      'echo a > /dev/null$x',
      'echo a {fd}>/dev/null',
      'cat <<END\na\nEND',
      'A=1 echo a',
      'A=1; echo a',
      'export A=1',
      'printf -v PATH .',
      'echo a &',
      '(echo a)',
      '{ echo a; }',
      'f() { echo a; }',
      'for a in b; do echo a; done',
      '[[ -f a ]]',
      'echo "a',
      'echo a &&',
      'echo a )',
      `${'$('.repeat(2000)}a`,
    ],
    ({ plain }) => assert.equal(plain, false),
  );

  check(
    'sees the push',
    [
      'a; git push',
      'echo "$(git push)"',
      'echo `git push`',
      '(git push)',
      'f() { git push; }',
      'while a; do git push; done',
      'if a; then :; else git push; fi',
      'case a in a) git push;; esac',
      'A=$(git push)',
      'cat <<END\n$(git push)\nEND',
      'echo ${a:-$(git push)}',
      'cat <(git push)',
      'X=1 git push',
      "'git' pu\\sh",
      'time git push',
      '! git push &',
      '<&-git push',
    ],
    ({ simple }) => assert.ok(pushes(simple)),
  );

  check(
    'sees through the wrapper',
    [
      'env X=1 git push',
      'sudo -u me git push',
      'command git push',
      'echo a | xargs -n 1 git push',
      "sh -c 'a; git push'",
      '/usr/bin/git push',
      'timeout 5 nice /usr/bin/git -C a push',
      `sudo bash -lc "eval 'git push'"`,
      'find . -exec git push \\;',
      'git -c a=b --no-pager push',
    ],
    ({ simple, wrapped }) => assert.deepEqual([pushes(simple), pushes(wrapped)], [false, true]),
  );

  check('sees no push', ['echo git push', "git commit -m 'git push'", 'sh git push'], ({ simple, wrapped }) =>
    assert.ok(!pushes([...simple, ...wrapped])),
  );

  for (const [text, platforms] of Object.entries({
    'GIT push': ['darwin', 'win32'],
    'git.exe push': ['win32'],
    [String.raw`'C:\Program Files\Git\cmd\git.EXE' -C a push`]: ['win32'],
    'cmd.exe //c "a & git push"': ['win32'],
    'pwsh -NoProfile -Command "git push"': ['linux', 'darwin', 'win32'],
  })) {
    it(`sees the push on ${platforms.join(' and ')} alone: ${text}`, async () => {
      for (const platform of ['linux', 'darwin', 'win32'])
        assert.equal(pushes((await parseCommand(text, platform)).wrapped), platforms.includes(platform), platform);
    });
  }
});

describe('the shell on Windows', () => {
  function shellAmong(programs, variablesIn) {
    const disk = scratchFolder(Object.fromEntries(programs.map((path) => [path, ''])));
    for (const path of programs) chmodSync(join(disk, path), 0o755);
    const { file, args } = shellFor('a b', variablesIn(disk), join(disk, 'project'), true);
    return [file.slice(disk.length + 1), args.at(-1)];
  }
  const gitIn = (folder) => [`${folder}/cmd/git.exe`, `${folder}/bin/bash.exe`];

  it("is Git's bash, not WSL's or the project's", () =>
    assert.deepEqual(
      shellAmong(['System32/bash.exe', ...gitIn('project'), ...gitIn('My Git')], (disk) => ({
        Path: `${disk}/System32;${disk}/project/cmd;"${disk}/My Git/cmd"`,
      })),
      ['My Git/bin/bash.exe', 'a b'],
    ));

  it('is found where Git is usually put, when PATH has only a shim', () =>
    assert.deepEqual(
      shellAmong(['shims/git.exe', ...gitIn('Programs/Git')], (disk) => ({
        PATH: `${disk}/shims`,
        LocalAppData: disk,
      })),
      ['Programs/Git/bin/bash.exe', 'a b'],
    ));

  it('is otherwise cmd.exe, by its whole path', () =>
    assert.deepEqual(
      shellAmong([], (disk) => ({ SystemRoot: disk })),
      ['System32/cmd.exe', '"a b"'],
    ));
});

describe('the supervisor', () => {
  function open(entries = new Map()) {
    const supervisor = new Supervisor({
      add: (pid, identity) => entries.set(pid, identity),
      remove: (pid) => entries.delete(pid),
      all: () => [...entries].map(([pid, identity]) => ({ pid, identity })),
    });
    afterTest(() => supervisor.stop());
    const job = { file: '/bin/sh', folder: scratchFolder(), variables: { PATH: process.env.PATH }, timeoutMs: 20_000 };
    const run = (script, more) =>
      supervisor.run({ ...job, args: ['-c', script], signal: new AbortController().signal, output() {}, ...more });
    return { supervisor, entries, run };
  }

  it('forgets a group that has ended', async () => {
    const { run, entries } = open();
    assert.deepEqual(await run('exit 3'), { code: 3, signal: null, ended: undefined, survivors: [] });
    assert.equal(entries.size, 0);
  });

  it('starts nothing after an abort', async () => {
    let said = '';
    const { ended } = await open().run('echo a', { signal: AbortSignal.abort(), output: (text) => (said += text) });
    assert.deepEqual([ended, said], ['abort', '']);
  });

  it('names a program that cannot start', () =>
    assert.rejects(open().run('', { file: '/no/such/program' }), {
      name: 'WorkspaceError',
      message: /no\/such\/program/,
    }));

  it('ends running programs and survivors when it stops', async () => {
    const { supervisor, run, entries } = open();
    const { survivors } = await run('sleep 60 &');
    const started = Promise.withResolvers();
    const running = run('echo $$; exec sleep 60', { output: started.resolve });
    const pid = Number(await started.promise);
    await supervisor.stop();
    assert.deepEqual(
      [survivors.map(isAlive), isAlive(pid), (await running).ended, entries.size],
      [[false], false, 'abort', 0],
    );
  });

  it('spares a stranger that has the number of an orphan', async () => {
    const { run, entries } = open();
    await run('sleep 60 &');
    const [identity] = entries.values();
    // The second has lost its first process, as a daemon has.
    const strangers = ['echo $$; exec sleep 60', 'sleep 60 & echo $!'].map((script) =>
      spawn('/bin/sh', ['-c', script], { detached: true }),
    );
    const pids = await Promise.all(strangers.map(async ({ stdout }) => Number((await once(stdout, 'data'))[0])));
    for (const pid of pids) afterTest(() => process.kill(pid) && exited(pid));
    await exited(strangers[1].pid);

    const next = open(new Map(strangers.map(({ pid }) => [pid, identity])));
    await next.supervisor.endOrphans();
    assert.deepEqual([pids.map(isAlive), next.entries.size], [[true, true], 0]);
  });
});
