import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { Choices } from '../../protocol/shell.ts';

const Remembered = z
  .object({
    session: z.string(),
    model: z.string(),
    folder: z.string().describe('For a new session'),
    choices: Choices.describe('For a new session'),
    shown: z.array(z.string()).describe('The sessions that its chats have shown lately'),
    closedTabs: z.array(z.object({ page: z.uuid(), session: z.string().optional() })).describe('Their drafts are kept'),
    dismissed: z.array(z.string()).describe('The waits whose diff the user closed'),
    offeredTrust: z.array(z.string()).describe('The hashes of the project settings that were offered'),
  })
  .partial();
type Remembered = z.infer<typeof Remembered>;

/** What a window, or a chat's tab, remembers. VS Code stores workspace state late, and a reload can lose the last of it. */
export class Stored {
  readonly #path: string;
  readonly #values: Remembered;

  constructor(path: string) {
    this.#path = path;
    this.#values = readStored(path, Remembered) ?? {};
  }

  get<K extends keyof Remembered>(key: K): Remembered[K] {
    return this.#values[key];
  }

  set<K extends keyof Remembered>(key: K, value: Remembered[K]): void {
    this.#values[key] = value;
    store(this.#path, this.#values);
  }

  forget(): void {
    rmSync(this.#path, { force: true });
  }
}

/** A damaged file counts as none. */
export function readStored<T>(path: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch {
    return undefined;
  }
}

export function store(path: string, value: object): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const fresh = `${path}.${process.pid}`;
  writeFileSync(fresh, JSON.stringify(value));
  renameSync(fresh, path);
}
