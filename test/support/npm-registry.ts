// An npm registry on loopback, for the real npm.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterTest } from './cleanup.ts';
import { ROOT } from './homes.ts';
import { scratchFolder, writeFiles } from './scratch.ts';

/** With `variables`, npm reads no config of this machine, and would send a request for any other host here too. */
export async function startRegistry() {
  const packuments = new Map();
  const tarballs = new Map();
  const holds = new Map();
  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url).slice(1);
    if (holds.has(path)) return holds.get(path)();
    const body = tarballs.get(path) ?? JSON.stringify(packuments.get(path));
    response.writeHead(body ? 200 : 404).end(body ?? '{"error":"SAID-BY-THE-REGISTRY"}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/`;
  const settings = { registry: url, proxy: url, 'https-proxy': url, noproxy: '127.0.0.1', 'fetch-retries': 0 };
  const own = scratchFolder({
    user: Object.entries({ ...settings, 'ignore-scripts': false })
      .map(([key, value]) => `${key}=${value}\n`)
      .join(''),
    global: '',
  });

  function add(folder) {
    const manifest = JSON.parse(readFileSync(join(folder, 'package/package.json'), 'utf8'));
    const { name, version } = manifest;
    const bytes = execFileSync('tar', ['-czf', '-', '-C', folder, 'package']);
    const path = `${name}/-/${version}.tgz`;
    const dist = { tarball: url + path, integrity: `sha512-${createHash('sha512').update(bytes).digest('base64')}` };
    const versions = { ...packuments.get(name)?.versions, [version]: { ...manifest, dist } };
    tarballs.set(path, bytes);
    packuments.set(name, { name, versions, 'dist-tags': { latest: version } });
  }

  return {
    variables: { npm_config_userconfig: join(own, 'user'), npm_config_globalconfig: join(own, 'global') },
    publish(manifest, files = {}) {
      const folder = scratchFolder();
      writeFiles(join(folder, 'package'), { 'package.json': JSON.stringify(manifest), ...files });
      add(folder);
    },
    publishExample(name, files = {}) {
      const folder = scratchFolder();
      cpSync(join(ROOT, 'examples/plugins', name), join(folder, 'package'), { recursive: true });
      writeFiles(join(folder, 'package'), files);
      add(folder);
    },
    /** That version's download never ends. It resolves once npm has asked for it. */
    hold: (name, version) => new Promise((asked) => holds.set(`${name}/-/${version}.tgz`, asked)),
  };
}
