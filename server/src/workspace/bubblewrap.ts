// The sandbox on Linux, as arguments for bubblewrap.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { foldersAbove, type Bounds } from './bounds.ts';
import { isWithin } from './paths.ts';

/**
 * There is no --die-with-parent, which would turn the supervisor's TERM into KILL, and no --new-session, since the
 * supervisor has made one and finds the processes by it.
 */
export const ISOLATION = '--unshare-user --unshare-pid --unshare-ipc --as-pid-1 --cap-drop ALL'.split(' ');

/** Process 1, whose end is the end of all the others. It gives them a moment first, and longer after TERM. */
const INIT = `
turns=10
trap turns=100 TERM
"$@"
code=$?
while kill -s 0 -- -1 2>/dev/null; do
  turns=$((turns - 1))
  if [ $turns = 0 ]; then
    echo '[What it left running was ended with the sandbox. To keep a command running, use background: true.]'
    break
  fi
  sleep 0.05 2>/dev/null
done
exit $code`;

/** A path in the sandbox, and the arguments that go before it. */
type Mount = [path: string, ...how: string[]];

function real(path: string): string[] {
  return existsSync(path) ? [realpathSync.native(path)] : [];
}

/** A read-only mount does not stop a connection, and Docker's socket or Cairn's leads out of any sandbox. */
function boundSockets(): string[] {
  const rows = readFileSync('/proc/net/unix', 'utf8').matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  const paths = new Set([...rows].map(([, path = '']) => path));
  return [...paths].flatMap(real).filter((path) => statSync(path, { throwIfNoEntry: false })?.isSocket());
}

/** /tmp and /run are replaced, yet a project may lie in the one, and programs or resolv.conf in either. */
function broughtBack(needed: string[]): Mount[] {
  const mounts = needed.flatMap((path): Mount[] => {
    const [, top, ...names] = path.split('/');
    if (!names[0] || !existsSync(path)) return [];
    if (top === 'tmp') return [[join('/tmp', names[0]), '--ro-bind', join('/tmp', names[0])]];
    if (top !== 'run') return [];
    const steps = names.map((_, index) => join('/run', ...names.slice(0, index + 1)));
    const link = steps.find((step) => real(step)[0] !== step);
    return [link ? [link, '--symlink', ...real(link)] : [path, '--ro-bind', path]];
  });
  return [...new Map(mounts.map((mount) => [mount[0], mount])).values()];
}

/** The program and its arguments go after these. */
export function bubblewrapArguments(bounds: Bounds, folder: string, searchPath: string): string[] {
  const { writable, readOnly, home, readable = [], temporary, network } = bounds;
  const programs = searchPath.split(delimiter).filter((path) => isAbsolute(path));
  const back = broughtBack([...writable, ...programs, ...[...programs, '/etc/resolv.conf'].flatMap(real)]);
  const shown = [...writable, ...back.map(([path]) => path)];
  const isShown = (path: string): boolean => !/^\/(tmp|run|dev)\//.test(path) || shown.some((it) => isWithin(it, path));
  const hidden = [home].filter(isShown);
  const sockets = boundSockets().filter((path) => isShown(path) && !isWithin(home, path));
  // A mount point cannot be renamed.
  const fixed = foldersAbove([...readOnly, ...hidden, ...sockets], writable).filter(
    (path) => !readOnly.some((it) => isWithin(it, path)),
  );
  const mounts: Mount[] = [
    ['/', '--ro-bind', '/'],
    ['/dev', '--dev'],
    ['/proc', '--proc'],
    ['/run', '--tmpfs'],
    ['/tmp', '--bind', temporary],
    ...back,
    ...[...new Set([...writable, ...fixed])].map((path): Mount => [path, '--bind', path]),
    ...[...readOnly, ...readable].map((path): Mount => [path, '--ro-bind', path]),
    ...hidden.map((path): Mount => [path, '--tmpfs']),
    ...sockets.map((path): Mount => [path, '--ro-bind', '/dev/null']),
  ];
  return [
    ISOLATION,
    network ? [] : ['--unshare-net'],
    // A mount covers all the earlier ones below it.
    ...mounts.toSorted(([a], [b]) => a.length - b.length).map(([path, ...how]) => [...how, path]),
    ...['/run', ...hidden].map((path) => ['--remount-ro', path]),
    ['--chdir', folder, '--', '/bin/sh', '-c', INIT, 'sandbox'],
  ].flat();
}
