// The fleet is a bundle of its own, which neither the extension nor the host's copy of the build holds.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CairnError, isErrorCode, messageOf } from '../../../../../protocol/errors.ts';
import type * as Fleet from '../../../fleet/index.ts';
import type { Surroundings } from '../../../fleet/surroundings.ts';
import type { Context } from '../../context.ts';

/** `farewell` is said when the user asks it to stop. Asking again ends the process. */
export async function withFleet<T>(
  context: Context,
  use: (fleet: typeof Fleet, surroundings: Surroundings) => T | Promise<T>,
  farewell?: string,
): Promise<T> {
  const { host, stderr } = context;
  const entry = join(host.runtime, '..', 'fleet', 'index.mjs');
  if (!existsSync(entry)) {
    const remedy = `Install Cairn's npm package, as "Install" in its README says, and use that "cairn".`;
    throw new CairnError(
      'not_found',
      `This copy of Cairn, such as the extension's, has no runner or workers. ${remedy}`,
    );
  }
  const stopping = new AbortController();
  function stop(): void {
    if (farewell && !stopping.signal.aborted) stderr.line(farewell, 'dim');
    stopping.abort();
  }
  context.onInterrupt(stop);
  process.once('SIGTERM', stop);
  // Node would print that node:sqlite is experimental.
  process.removeAllListeners('warning');
  const fleet: typeof Fleet = await import(pathToFileURL(entry).href);
  try {
    return await use(fleet, {
      host,
      say: (line) => stderr.line(line),
      warn: (line) => stderr.line(line, 'yellow'),
      stopping: stopping.signal,
    });
  } catch (cause) {
    // That bundle has a CairnError class of its own.
    const { code } = Object(cause);
    throw isErrorCode(code) ? new CairnError(code, messageOf(cause), { cause }) : cause;
  }
}
