import assert from 'node:assert/strict';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundleChanges, gitWith } from '../../server/src/fleet/git.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';

describe("a job's bundle", () => {
  it('names the repositories inside the clone, runs nothing of theirs, and has all else', async () => {
    const scratch = scratchFolder();
    const [clone, linked] = [join(scratch, 'clone'), join(scratch, 'clone/linked')];
    const git = gitWith({ PATH: process.env.PATH, HOME: scratch });
    async function commit(folder) {
      await git(folder, 'init', '-q');
      await git(folder, 'add', '-A');
      await git(folder, '-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Start');
      return git(folder, 'rev-parse', 'HEAD');
    }
    mkdirSync(linked, { recursive: true });
    writeFiles(linked, { 'a.txt': 'one', '.gitattributes': '* filter=x' });
    await commit(linked);
    const base = await commit(clone);

    await git(linked, 'config', 'filter.x.clean', `touch ${join(scratch, 'ran')}`);
    writeFileSync(join(linked, 'a.txt'), 'two');
    await git(clone, 'init', '-q', 'scaffold');
    writeFiles(clone, { 'new.txt': 'new', 'scaffold/b.txt': 'b' });
    const { files, nested } = await bundleChanges(git, clone, base, 'Work');
    assert.deepEqual([files, nested, existsSync(join(scratch, 'ran'))], [1, ['linked', 'scaffold'], false]);
  });
});
