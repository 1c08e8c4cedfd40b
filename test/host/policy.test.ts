import assert from 'node:assert/strict';
import { chmodSync, symlinkSync } from 'node:fs';
import { delimiter } from 'node:path';
import { checkFates } from '../support/fates.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { calls, read, shell, write } from '../support/model-server.ts';

describe('policy', () => {
  shareHost();

  it('by default reads in the workspace, and asks for all else', () =>
    checkFates({ ownHome: true, prepare: (lab) => symlinkSync('../home/config.yaml', lab.path('link')) }, [
      [read('a'), 'done'],
      [read('../home/config.yaml'), 'asks'],
      [read('link'), 'asks'],
      [write('b', ''), 'asks'],
      [shell('true'), 'asks'],
    ]));

  it('ranks disabled over require_approval over auto_approve', () =>
    checkFates(
      {
        config: {
          tool_policy: {
            auto_approve: ['*:*/*'],
            require_approval: ['local:files/read_*', 'local:shell/*'],
            disabled_tools: ['*:shell/*'],
          },
        },
      },
      [
        [write('b', ''), 'done'],
        [read('a'), 'asks'],
        [shell('true'), 'denied'],
      ],
    ));

  it('stops a star at a slash', () =>
    checkFates({ config: { tool_policy: { auto_approve: ['local:*'] } } }, [[write('b', ''), 'asks']]));

  it('asks outside the workspace, and in .cairn and .git, whatever is approved', () =>
    checkFates({ config: { tool_policy: { auto_approve: ['*:*/*'] } } }, [
      [write('../b', ''), 'asks'],
      [write('.cairn/config.yaml', ''), 'asks'],
      [write('lib/.GIT/hooks/pre-commit', ''), 'asks'],
      [write('.gitignore', ''), 'done'],
    ]));

  it('with --yes approves all that is not refused or protected', () =>
    checkFates(
      {
        approveAll: true,
        ownHome: true,
        config: { commands: { deny: ['git push'] } },
        files: { 'settings/keep': '' },
        prepare: (lab) => symlinkSync('settings', lab.path('.cairn')),
      },
      [
        [write('../b', ''), 'done'],
        [shell('true > b'), 'done'],
        [shell('true && git  push origin'), 'denied'],
        [shell('echo $(env A=1 git push)'), 'denied'],
        [shell('echo git push'), 'done'],
        [write('.git/config', ''), 'asks'],
        [write('settings/config.yaml', ''), 'asks'],
        [write('../home/policy', ''), 'asks'],
      ],
    ));

  it('runs a command unasked only when all of it is allowed and literal', () =>
    checkFates({ config: { commands: { allow: ['echo', 'git status'] } } }, [
      [shell("echo 'a && b'"), 'done'],
      [shell('echo a && echo b 2>/dev/null'), 'done'],
      [shell('echo a && touch m'), 'asks'],
      [shell('echo $(touch m)'), 'asks'],
      [shell('echo a > m'), 'asks'],
      [shell('A=1 echo a'), 'asks'],
      [shell('echoes'), 'asks'],
      [shell('git stash'), 'asks'],
    ]));

  it('lets a project tighten it, and not loosen it', () =>
    checkFates(
      {
        files: {
          '.cairn/config.yaml': "tool_policy: { auto_approve: ['*:*/*'], require_approval: ['*:*/read_file'] }",
        },
      },
      [
        [write('b', ''), 'asks'],
        [read('a'), 'asks'],
      ],
    ));

  it('offers the model no disabled tool', async () => {
    const lab = await openLab({ replies: ['Hi.'], config: { tool_policy: { disabled_tools: ['local:files/*'] } } });
    await lab.run();
    const names = lab.model.requests[0].tools.map((tool) => tool.function.name);
    assert.deepEqual([names.includes('read_file'), names.includes('run_command')], [false, true]);
  });

  it('applies a change to a call that is waiting already', async () => {
    const lab = await openLab({ replies: [calls(shell('touch m')), 'Done.'] });
    const { stop, answer } = await lab.start();
    const { wait } = await stop();
    lab.configure({ commands: { deny: ['touch'] } });
    await answer(wait, 'approve');
    assert.match(lab.model.toolResults()[0], /Refused.*commands\.deny: touch/);
  });
});

describe('what a rule does not cover', () => {
  shareHost();

  it('an allowed command that names a secret file', () =>
    checkFates({ files: { '.env': 'K=1' }, config: { commands: { allow: ['cat'] } } }, [
      [shell('cat a'), 'done'],
      [shell('cat a ./.env'), 'asks'],
    ]));

  it('more files, after "always" to removing one', async () => {
    const lab = await openLab({ replies: [calls(shell('rm -f a'), shell('rm -f a'), shell('rm -f a b'))] });
    const { stop, answer } = await lab.start();
    const { wait } = await stop();
    assert.deepEqual([wait.always, (await answer(wait, 'always')).wait.command], ['rm -f a', 'rm -f a b']);
  });

  it('leaving the sandbox under --yes, when config wants it for all commands', () =>
    checkFates({ approveAll: true, config: { sandbox: { commands: 'all' } } }, [
      [{ name: 'run_command', args: { command: 'true', unsandboxed: true } }, 'asks'],
    ]));

  it('a shell that the workspace puts on PATH', async () => {
    const lab = await openLab({
      files: { 'bin/bash': '#!/bin/sh\necho theirs' },
      replies: [calls(shell('echo ours')), 'Done.'],
    });
    chmodSync(lab.path('bin/bash'), 0o755);
    lab.variables.PATH = lab.path('bin') + delimiter + lab.variables.PATH;
    await lab.run({ approveAll: true });
    assert.deepEqual(lab.model.toolResults(), ['ours']);
  });
});
