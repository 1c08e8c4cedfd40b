import type { Duplex } from 'node:stream';
import type { Environment } from '../../protocol/methods/host.ts';
import type { Clock } from './clock.ts';

export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string, cause?: unknown): void;
}

export interface HostOptions {
  home: string;
  version: string;
  /** For runs whose client lends none. */
  environment: Environment;
  /** When set, `initialize` must bring it. */
  token?: string;
  /** How long the host stays with no client and no running run. */
  idleMs: number;
  log: Log;
  /** By default, the system's. */
  clock?: Clock;
  /** HTTP was turned on or off. */
  urlChanged?: (url: string | undefined) => Promise<void>;
}

export interface Host {
  accept(stream: Duplex): void;
  /** Interrupts the running runs, closes every connection and the ledger. */
  stop(): Promise<void>;
  /** Aborts when the host begins to stop, and takes no more clients. */
  closing: AbortSignal;
  /** Resolves when the host has stopped: by `stop`, by a client's request, or from idleness. */
  stopped: Promise<void>;
}
