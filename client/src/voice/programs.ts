// Running a program that records. It knows nothing of VS Code.
import { execFile, spawn } from 'node:child_process';
import { homedir } from 'node:os';
import { CairnError } from '../../../protocol/errors.ts';
import { readPcm, type Hear } from './pcm.ts';

const START_MS = 20_000;
const SETTING = 'the setting cairn.recorder';
const FFMPEG = 'ffmpeg';
const QUIET_FFMPEG = [FFMPEG, '-hide_banner', '-loglevel', 'error', '-nostdin'];

const ffmpeg = (...input: string[]): string[] => [
  ...QUIET_FFMPEG,
  ...input,
  ...'-ac 1 -ar 16000 -f s16le -flush_packets 1 pipe:1'.split(' '),
];
const sox = (...input: string[]): string[] => [
  ...'sox -q --buffer 2048'.split(' '),
  ...input,
  ...'-t raw -r 16000 -c 1 -b 16 -e signed-integer -L -'.split(' '),
];

/** For the system's default microphone, in the order to try them. */
export async function usualRecorders(platform: NodeJS.Platform): Promise<string[][]> {
  if (platform === 'darwin') return [ffmpeg('-f', 'avfoundation', '-i', ':default'), sox('-d')];
  if (platform !== 'win32')
    return [
      ffmpeg('-f', 'pulse', '-fragment_size', '4096', '-i', 'default'),
      ffmpeg('-f', 'alsa', '-i', 'default'),
      sox('-d'),
    ];
  // DirectShow has no default, so ffmpeg gets the first, and sox goes before it.
  const device = await firstDirectShowDevice();
  const others = device ? [ffmpeg('-f', 'dshow', '-audio_buffer_size', '50', '-i', `audio=${device}`)] : [];
  return [sox('-t', 'waveaudio', 'default'), ...others];
}

function firstDirectShowDevice(): Promise<string | undefined> {
  const args = ['-hide_banner', '-list_devices', 'true', '-f', 'dshow', '-i', 'dummy'];
  return new Promise((resolve) => {
    execFile(FFMPEG, args, { cwd: homedir(), timeout: START_MS, windowsHide: true }, (_, __, listing) =>
      // Before version 5 it lists them under headings.
      resolve((/"(.+)" \(audio\)/.exec(listing) ?? /DirectShow audio devices[^"]*"(.+)"/.exec(listing))?.[1]),
    );
  });
}

/** Uses the first that gives sound. It resolves once that has ended, by itself or through the signal. */
export async function recordWith(commands: string[][], hear: Hear, signal: AbortSignal): Promise<void> {
  const failures: string[] = [];
  for (const command of commands) {
    if (signal.aborted) return;
    const { isMissing, hasSound, failure } = await run(command, hear, signal);
    // If the microphone is unplugged midway, what was said until then still counts.
    if (hasSound || signal.aborted) return;
    if (!isMissing) failures.push(`${command[0]}: ${failure}`);
  }
  if (failures.length > 0)
    throw new CairnError(
      'tool_failed',
      `Nothing could be recorded. Check the microphone, or name another recorder in ${SETTING}.\n${failures.join('\n')}`,
    );
  const names = [...new Set(commands.map(([program]) => program))].join(' or ');
  throw new CairnError(
    'not_found',
    `Cairn records through a program, and found no ${names}. Install ffmpeg or sox, or name a recorder in ${SETTING}.`,
  );
}

interface Ending {
  isMissing: boolean;
  hasSound: boolean;
  failure: string;
}

/** If this process is killed, the recorder ends at its next write to the closed pipe. */
function run([program = '', ...args]: string[], hear: Hear, signal: AbortSignal): Promise<Ending> {
  const hasGroup = process.platform !== 'win32';
  // Windows looks for a program in the current folder first, which must not be a project's.
  const options = { cwd: homedir(), detached: hasGroup, windowsHide: true };
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const ending = { isMissing: false, hasSound: false, failure: '' };
  let said = '';

  function end(failure = ''): void {
    ending.failure ||= failure;
    try {
      // The group, since the recorder may be a script.
      if (hasGroup && child.pid) process.kill(-child.pid, 'SIGKILL');
      else child.kill();
    } catch {
      // It has ended already.
    }
    child.stdout.destroy();
    child.stderr.destroy();
  }
  const stop = (): void => end();
  const late = setTimeout(end, START_MS, `It gave no sound in ${START_MS / 1000} seconds.`);
  signal.addEventListener('abort', stop);

  const read = readPcm((samples, rate) => {
    clearTimeout(late);
    ending.hasSound = true;
    hear(samples, rate);
  }, end);
  child.stdout.on('data', read);
  child.stderr.on('data', (chunk: Buffer) => (said = (said + chunk.toString()).slice(-300)));
  child.on('error', (error: NodeJS.ErrnoException) => {
    ending.isMissing = error.code === 'ENOENT';
    ending.failure = error.message;
  });
  return new Promise((resolve) => {
    child.on('close', () => {
      clearTimeout(late);
      signal.removeEventListener('abort', stop);
      resolve({ ...ending, failure: ending.failure || said.trim().split('\n').at(-1) || 'It ended with no sound.' });
    });
  });
}
