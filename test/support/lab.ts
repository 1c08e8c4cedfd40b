// A scratch home and workspace, the built host as a real process, and a scripted model behind it.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { stringify } from 'yaml';
import { followSession } from '../../protocol/follow.ts';
import { afterTest } from './cleanup.ts';
import { connectTo, takeHome, variablesOf } from './homes.ts';
import { startModelServer } from './model-server.ts';
import { killHost } from './processes.ts';
import { scratchFolder, writeFiles } from './scratch.ts';

export { ROOT, shareHost } from './homes.ts';

/**
 * `files` fill the workspace, `replies` script the model, and `config` is merged into the user's. With `ownHome` the
 * lab has a new home beside its workspace, even in a suite that shares a host.
 */
export async function openLab({ files = {}, replies = [], config = {}, variables, folder, ownHome, ownRuntime } = {}) {
  const scratch = scratchFolder();
  folder ??= join(scratch, 'project');
  mkdirSync(folder, { recursive: true });
  writeFiles(folder, files);

  const model = await startModelServer(...replies);
  afterTest(() => model.close());
  const home = await takeHome(scratch, { variables, ownHome, ownRuntime });

  const lab = {
    scratch,
    home,
    folder,
    workspace: pathToFileURL(folder).href,
    model,
    /** All the environment that a client or command of this lab gets. */
    variables: { ...variablesOf(scratch, home), ...variables },
    path: (file) => join(folder, file),
    read: (file, encoding = 'utf8') => readFileSync(join(folder, file), encoding),
    write: (more) => writeFiles(folder, more),
    killHost: () => killHost(home),

    configure(settings) {
      const providers = { local: { type: 'openai-compatible', base_url: model.url } };
      writeFileSync(join(home, 'config.yaml'), stringify({ model: 'local/mock', providers, ...settings }));
    },

    connect(options = {}) {
      const client = connectTo(home, lab.variables, options);
      afterTest(() => client.close());
      return client;
    },

    /** Sends a prompt in a new session, which first gets `session`: a mode, pins, and `folders` with their access. */
    async start({ session: { folders = {}, ...choices } = {}, ...options } = {}, client = lab.connect()) {
      const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
      if (Object.keys(choices).length > 0) await client.call('session/update', { sessionId, ...choices });
      for (const [path, access] of Object.entries(folders)) {
        await client.call('session/grantFolder', { sessionId, folder: pathToFileURL(lab.path(path)).href, access });
      }
      const { runId } = await client.call('run/start', { sessionId, prompt: 'Go.', ...options });
      const stop = () => client.call('run/wait', { runId });
      /** Answers a wait, and follows the run to its next stop. */
      const answer = (wait, decision, more) =>
        client.call('wait/answer', { waitId: wait.id, decision, ...more }).then(stop);
      return { client, sessionId, runId, stop, answer };
    },

    /** Runs a prompt in a new session, to its first stop. */
    run: async (options) => (await lab.start(options)).stop(),
  };
  lab.configure(config);
  return lab;
}

/** Follows a session. `until(check)` resolves with the first view, from the current one on, that passes. */
export function watch(client, sessionId) {
  const waiting = new Set();
  const watcher = {
    view: undefined,
    until: (check) =>
      new Promise((pass, fail) => {
        if (watcher.view && check(watcher.view)) pass(watcher.view);
        else waiting.add({ check, pass, fail });
      }),
  };
  const following = followSession(client, sessionId, {
    view(view) {
      watcher.view = view;
      for (const waiter of waiting) if (waiter.check(view) && waiting.delete(waiter)) waiter.pass(view);
    },
    error: (error) => waiting.forEach(({ fail }) => fail(error)),
  });
  afterTest(() => following.stop());
  return Object.assign(watcher, following);
}
