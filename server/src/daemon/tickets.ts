// How a command shows the host that it runs as the user: by a file in the home, for one named act.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Long enough for a request to be sent again to a host that has restarted. */
const VALID_MS = 10 * 60 * 1000;

function isFresh(path: string): boolean {
  return (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > Date.now() - VALID_MS;
}

/** The ticket holds while `use` runs. */
export async function withTicket<T>(home: string, act: unknown[], use: (ticket: string) => Promise<T>): Promise<T> {
  const folder = join(home, 'tickets');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // A command that was killed has left its own.
  for (const name of readdirSync(folder)) if (!isFresh(join(folder, name))) rmSync(join(folder, name), { force: true });
  const ticket = randomUUID();
  writeFileSync(join(folder, ticket), JSON.stringify(act), { mode: 0o600 });
  try {
    return await use(ticket);
  } finally {
    rmSync(join(folder, ticket), { force: true });
  }
}

export function isTicketFor(home: string, act: unknown[], ticket = ''): boolean {
  const path = join(home, 'tickets', ticket);
  return /^[\da-f-]{36}$/.test(ticket) && isFresh(path) && readFileSync(path, 'utf8') === JSON.stringify(act);
}
