// The one place that starts programs for a run. Each gets a process group of its own, and a deadline.
import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync } from 'node:fs';
import { Socket } from 'node:net';
import { Readable } from 'node:stream';
import { errorCode, explain } from './fs-errors.ts';
import { endGroup, identify, isSameGroup, MARK_VARIABLE, membersOf, signalGroup } from './groups.ts';
import { openPipe, type Pipe } from './pipe.ts';
import { FolderGone, WorkspaceError } from './workspace.ts';

/** The groups that may be running. It outlives the host. */
export interface ProcessRegister {
  add(pid: number, identity: string): void;
  remove(pid: number): void;
  all(): { pid: number; identity: string }[];
}

export interface Job {
  file: string;
  args: string[];
  folder: string;
  variables: Record<string, string>;
  /** Without it, there is no stdin. */
  input?: string | Readable;
  /** Infinity for a server. */
  timeoutMs: number;
  signal: AbortSignal;
  /** Ends whatever the program leaves running when it exits. */
  endSurvivors?: boolean;
  /** Gets whole characters. */
  output: (text: string) => void;
  /** Without it, stderr goes to `output`. */
  errors?: (text: string) => void;
  /** It gets stdout alone, as well. In `output`, the two streams may then be out of order. */
  stdout?: (text: string) => void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** Why the supervisor ended it, if it did. */
  ended: 'timeout' | 'abort' | undefined;
  /** The pids that it left running. They end when the host does. */
  survivors: number[];
}

/** How long to go on reading after an exit, when a survivor holds the output open. */
const DRAIN_MS = 100;
/** The second is how Windows says it. */
const TOO_LONG = new Set(['E2BIG', 'ENAMETOOLONG']);

async function launch(job: Job, mark: string, pipes: Pipe[]): Promise<[ChildProcess, number]> {
  const { ELECTRON_RUN_AS_NODE: _, ...variables } = job.variables;
  try {
    const child = spawn(job.file, job.args, {
      cwd: job.folder,
      env: { ...variables, [MARK_VARIABLE]: mark },
      stdio: [job.input === undefined ? 'ignore' : 'pipe', pipes[0]?.writer ?? 'pipe', pipes.at(-1)?.writer ?? 'pipe'],
      // A new session has no terminal to prompt on. On Windows, children that are not detached die with the host.
      detached: process.platform !== 'win32',
      windowsHide: true,
      windowsVerbatimArguments: /cmd\.exe$/i.test(job.file),
    });
    if (child.pid === undefined) throw (await once(child, 'error'))[0];
    // A program need not read all its input.
    const stdin = child.stdin?.on('error', () => {});
    if (stdin && job.input instanceof Readable) job.input.pipe(stdin);
    else stdin?.end(job.input);
    return [child, child.pid];
  } catch (error) {
    if (!existsSync(job.folder)) throw new FolderGone(job.folder);
    if (TOO_LONG.has(errorCode(error) ?? ''))
      throw new WorkspaceError('The command is too long. Put it in a script file.');
    throw explain(error, `start ${job.file}`);
  } finally {
    for (const { writer } of pipes) closeSync(writer);
  }
}

/** Passes a stream's text on. Call the result after the exit: it reads the rest, and says if the stream is held open. */
function follow(stream: Readable | null, listener: (text: string) => void): () => Promise<boolean> {
  stream?.setEncoding('utf8').on('data', listener);
  // A broken stream closes, which is all that matters here.
  stream?.on('error', () => {});
  return async () => {
    if (!stream || stream.closed) return false;
    await new Promise((done) => {
      // After a busy spell timers fire before pending reads, hence the immediate.
      const timer = setTimeout(() => setImmediate(done, undefined), DRAIN_MS);
      stream.once('close', () => done(clearTimeout(timer)));
    });
    // It goes on flowing, or a survivor would block on a full pipe.
    stream.off('data', listener);
    if (stream instanceof Socket) stream.unref();
    return !stream.closed;
  };
}

export class Supervisor {
  readonly #register: ProcessRegister;
  readonly #stopping = new AbortController();
  readonly #running = new Set<Promise<Exit>>();

  constructor(register: ProcessRegister) {
    this.#register = register;
  }

  /** Resolves when the program exits, or, after a timeout or an abort, when its whole group has ended. */
  run(job: Job): Promise<Exit> {
    const running = this.#run(job).finally(() => this.#running.delete(running));
    this.#running.add(running);
    return running;
  }

  async #run(job: Job): Promise<Exit> {
    const signal = AbortSignal.any([job.signal, this.#stopping.signal]);
    const wanted = job.errors ? [] : job.stdout ? [openPipe(), openPipe()] : [openPipe()];
    const pipes = (await Promise.all(wanted)).filter((pipe) => pipe !== undefined);
    if (signal.aborted) {
      for (const { reader, writer } of pipes) {
        reader.destroy();
        closeSync(writer);
      }
      return { code: null, signal: null, ended: 'abort', survivors: [] };
    }
    const mark = randomUUID();
    function fromStdout(text: string): void {
      job.stdout?.(text);
      job.output(text);
    }
    const drains = pipes.map(({ reader }, at) => follow(reader, at === 0 ? fromStdout : job.output));
    const [child, pid] = await launch(job, mark, pipes);
    drains.push(follow(child.stdout, fromStdout), follow(child.stderr, job.errors ?? job.output));

    const { promise: over, resolve: finish } = Promise.withResolvers<Exit['ended']>();
    const abort = (): void => finish('abort');
    const timer = job.timeoutMs === Infinity ? undefined : setTimeout(finish, job.timeoutMs, 'timeout');
    signal.addEventListener('abort', abort);
    if (signal.aborted) abort();
    child.once('exit', () => finish(undefined));
    let ended: Exit['ended'] = 'abort';
    try {
      if (process.platform !== 'win32') this.#register.add(pid, identify(pid, mark));
      ended = await over;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
      // Windows finds a tree from its root alone, whose number may already be another program's once it has exited.
      if (ended || (job.endSurvivors && process.platform !== 'win32')) await endGroup(pid);
    }
    const held = await Promise.all(drains.map((drain) => drain()));
    const survivors = held.includes(true) || signalGroup(pid, 0) ? membersOf(pid).map((member) => member.pid) : [];
    if (survivors.length === 0) this.#register.remove(pid);
    return { code: child.exitCode, signal: child.signalCode, ended, survivors };
  }

  /** Ends the groups that are in the register now. A new host calls it before it starts any. */
  async endOrphans(): Promise<void> {
    await Promise.all(
      this.#register.all().map(async ({ pid, identity }) => {
        if (isSameGroup(pid, identity)) await endGroup(pid);
        this.#register.remove(pid);
      }),
    );
  }

  /** Ends every program, and all that they left running. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.allSettled(this.#running);
    await this.endOrphans();
  }
}
