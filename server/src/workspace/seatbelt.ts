// The sandbox on macOS, as arguments for sandbox-exec. Of the rules that match, the last one holds.
import { foldersAbove, type Bounds } from './bounds.ts';
import { isWithin } from './paths.ts';

const services = (...names: string[]): string =>
  `(allow mach-lookup ${names.map((name) => `(global-name "com.apple.${name}")`).join(' ')})`;

/** Not all of `kern.`, where `procargs2` gives another process's environment. */
const KERNEL = 'os max proc. argmax boottime hostname ngroups secure_kernel usrstack version'.split(' ');
const SYSCTLS = ['hw.', 'machdep.cpu.', 'vm.', 'sysctl.', 'net.routetable.', ...KERNEL.map((name) => `kern.${name}`)];

const BASE = [
  '(version 1)',
  '(deny default)',
  '(allow process-exec process-fork)',
  '(allow signal (target same-sandbox))',
  '(allow process-info* (target same-sandbox))',
  '(allow file-read* user-preference-read ipc-posix-sem ipc-posix-shm pseudo-tty)',
  `(allow sysctl-read ${SYSCTLS.map((prefix) => `(sysctl-name-prefix "${prefix}")`).join(' ')})`,
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  '(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))',
  '(allow system-socket (socket-domain AF_UNIX))',
  services('system.opendirectoryd.libinfo', 'system.opendirectoryd.membership', 'bsd.dirhelper', 'logd'),
];

const NETWORK = [
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow network-outbound (remote ip "*:*"))',
  '(allow network-outbound (literal "/private/var/run/mDNSResponder"))',
  '(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))',
  services('SecurityServer', 'trustd.agent', 'networkd', 'ocspd'),
  services('SystemConfiguration.DNSConfiguration', 'SystemConfiguration.configd'),
];

/** The program and its arguments go after these. Paths are parameters, so that none is read as a rule. */
export function seatbeltArguments({ writable, readOnly, home, readable = [], temporary, network }: Bounds): string[] {
  const paths: string[] = [];
  const filter = (kind: string, path: string): string => `(${kind} (param "P${paths.push(path) - 1}"))`;
  const rules = (rule: string, kind: string, list: string[]): string[] =>
    list.map((path) => `(${rule} ${filter(kind, path)})`);
  const inHome = [temporary, ...writable.filter((path) => path !== home && isWithin(home, path))];
  const reopened = writable.filter((path) => readOnly.some((it) => isWithin(it, path)));
  const profile = [
    ...BASE,
    ...(network ? NETWORK : []),
    ...rules('allow file-write*', 'subpath', writable),
    ...rules('deny file-read* file-write*', 'subpath', [home]),
    ...rules('allow file-read* file-write*', 'subpath', inHome),
    ...rules('allow file-read*', 'subpath', readable),
    ...rules('allow file-read-metadata', 'literal', foldersAbove([...inHome, ...readable], [home])),
    ...[...readOnly, ...reopened]
      .toSorted((a, b) => a.length - b.length)
      .map((path) => `(${readOnly.includes(path) ? 'deny' : 'allow'} file-write* ${filter('subpath', path)})`),
    ...rules('deny file-write-unlink', 'literal', foldersAbove([...readOnly, home], writable)),
    `(allow network-bind network-inbound (local unix-socket ${filter('subpath', temporary)}))`,
    `(allow network-outbound (remote unix-socket ${filter('subpath', temporary)}))`,
  ];
  return ['-p', profile.join('\n'), ...paths.map((path, index) => `-DP${index}=${path}`), '--'];
}
