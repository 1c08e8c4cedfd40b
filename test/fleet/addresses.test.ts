import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { callbackList, checkCallback, checkRef, repositoryList } from '../../server/src/fleet/addresses.ts';
import { scratchFolder } from '../support/scratch.ts';

/** Each case is listed under what must become of it. Nothing here is ever contacted. */
function check(decide, cases) {
  const found = Object.fromEntries(Object.keys(cases).map((fate) => [fate, []]));
  for (const text of Object.values(cases).flat()) {
    try {
      found[decide(text) ? 'allowed' : 'refused'].push(text);
    } catch (error) {
      assert.doesNotMatch(error.message, /hunter2/);
      found[error.code].push(text);
    }
  }
  assert.deepEqual(found, cases);
}

describe("the fleet's allow-lists", () => {
  it('compare a repository by its parts', () => {
    const root = scratchFolder({ 'repos/a/file': '', 'repos-other/a/file': '' });
    symlinkSync(join(root, 'repos-other/a'), join(root, 'repos/link'));
    const list = ['https://git.test/acme/*', 'git@git.test:acme/api', 'ssh://git@git.test/*', `${root}/repos/*`];
    check(repositoryList(list), {
      allowed: [
        'https://GIT.test/acme/api.git',
        'https://git.test/acme/group/api/',
        'git@git.test:acme/api.git',
        'ssh://git@git.test/any',
        `${root}/repos/a`,
        `file://${root}/repos/a`,
      ],
      refused: [
        'https://git.test/acme',
        'https://git.test/acme-other/api',
        'https://git.test.other.test/acme/api',
        'https://git.test:8443/acme/api',
        'http://git.test/acme/api',
        'git@git.test:acme/api2',
        'git@git.test:/acme/api',
        'ssh://root@git.test/any',
        `${root}/repos-other/a`,
        `${root}/repos/link`,
      ],
      invalid_params: [
        'https://git.test@other.test/acme/api',
        'https://me:hunter2@git.test/acme/api',
        'https://git.test/acme/../other',
        'https://git.test/acme/%2e%2e/other',
        'https://git.test/acme/..\\other',
        'https://git.test/acme/api?x=1',
        'https://git.test/acme/api\n',
        'ssh://-oOption@git.test/any',
        'ssh://git@git.test/-option',
        'ext::https://git.test/acme/api',
        '--upload-pack=true',
        'repos/a',
        `${root}/repos/../repos-other/a`,
        `file://${root}/repos/%2e%2e/repos-other/a`,
      ],
    });
  });

  it('compare a callback by its scheme, host and port', () => {
    const allows = callbackList(['ci.test', 'http://build.test:8080']);
    check((text) => allows(checkCallback(text)), {
      allowed: ['https://CI.test:443/hook?a=1', 'http://build.test:8080/'],
      refused: ['http://ci.test/', 'https://ci.test.other.test/', 'https://a.ci.test/', 'http://build.test/'],
      invalid_params: ['https://ci.test:hunter2@other.test/', 'file:///hook', 'ci.test'],
    });
    assert.throws(() => callbackList(['ci.test/hooks']), /one host with no path/);
  });

  it('take no ref that git could read as something else', () =>
    check(checkRef, {
      allowed: ['main', 'v1.2.3+7', 'refs/pull/7/head', 'fix/größe', 'a1b2c3d'],
      invalid_params: ['', '--upload-pack=true', '+main', 'a:b', 'a..b', 'HEAD@{1}', 'main^', 'a b', 'a/*', 'a/'],
    }));
});
