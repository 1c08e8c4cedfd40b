// What the fleet's commands know of their process, and the settings that they share.
import type { Client } from '../../../protocol/client.ts';
import { connect, type SocketOptions } from '../daemon/connect.ts';
import type { Queue } from './queue.ts';

/** No run, command or git gets these. */
const SECRETS = ['CAIRN_RUNNER_KEY', 'CAIRN_CALLBACK_SECRET', 'CAIRN_QUEUE_URL', 'PGPASSWORD'];

export interface Surroundings {
  host: SocketOptions;
  /** For a person. */
  say: (line: string) => void;
  warn: (line: string) => void;
  /** Aborts when the user asks the command to stop. */
  stopping: AbortSignal;
}

export function variablesForJobs({ host }: Surroundings): Record<string, string> {
  return Object.fromEntries(Object.entries(host.environment.variables).filter(([name]) => !SECRETS.includes(name)));
}

export function connectHere(surroundings: Surroundings): Client {
  const { host } = surroundings;
  const environment = { ...host.environment, variables: variablesForJobs(surroundings) };
  return connect({ ...host, environment, remote: undefined });
}

export function queueUrl({ host }: Surroundings, flag: string | undefined): string | undefined {
  return flag ?? (host.environment.variables.CAIRN_QUEUE_URL || undefined);
}

/** The flags, else the variable's words. */
export function listOf({ host }: Surroundings, flags: string[] | undefined, variable: string): string[] {
  return flags ?? host.environment.variables[variable]?.split(/[\s,]+/).filter(Boolean) ?? [];
}

export async function openSharedQueue({ warn }: Surroundings, url: string): Promise<Queue> {
  return (await import('./postgres-queue.ts')).openPostgresQueue(url, warn);
}
