import * as z from 'zod';
import { CairnError } from '../../../protocol/errors.ts';
import { FolderAccess, Mode, Pins, Usage } from '../../../protocol/resources.ts';
import { AgentDefinition } from '../config/agents.ts';
import type { Database } from './database.ts';
import { newId } from './ids.ts';
import type { Memo } from './memo.ts';
import type { Search } from './search.ts';
import { parseStored } from './stored.ts';
import { addUsage, NO_USAGE } from './usage.ts';

/** A real path beside the workspace. */
const Folder = z.object({ path: z.string(), access: FolderAccess });
export type Folder = z.infer<typeof Folder>;

/** What the user has chosen for a session. */
const Choices = z.object({
  mode: Mode.default('ask'),
  pins: Pins.default({}),
  folders: z.array(Folder).default([]),
  agent: AgentDefinition.optional(),
  /** Of an agent that is a file. Null when the user chose none over config's default. */
  agentName: z.string().nullish(),
  /** The model that that agent named at the latest run. */
  agentModel: z.string().nullish(),
  /** The name of the workflow that takes its prompts. */
  workflow: z.string().nullish(),
  /** An automation runs in it, with rights that the session itself does not show. */
  unattended: z.boolean().optional(),
  /** The name of the token with no approve scope that has sent all its prompts. */
  guest: z.string().nullish(),
  /** It is a draft, or holds only calls that left nothing to rewind. While archived and idle, it is in no list. */
  disposable: z.boolean().optional(),
});
export type Choices = z.infer<typeof Choices>;

export interface SessionRecord extends Choices {
  seq: number;
  id: string;
  name: string | null;
  /** Empty until the first prompt. */
  title: string;
  /** A real path. */
  workspace: string;
  /** Where it is listed: its workspace, or the folder that its worktree was made from. */
  project: string;
  head: string | null;
  parentId: string | null;
  /** The last event that it shares with its parent. */
  forkedSeq: number;
  /** Of a subagent: the intent that started it. */
  startedBy: string | null;
  model: string | null;
  usage: Usage;
  pinned: boolean;
  archived: boolean;
  summary: string | null;
  revision: number;
  readRevision: number;
  createdAt: string;
  updatedAt: string;
}

/** What may be set on a session, when it is created or later. */
export type Details = Partial<Omit<SessionRecord, 'seq' | 'id' | 'createdAt' | 'updatedAt' | 'agent'>> & {
  agent?: AgentDefinition | null;
};

export interface Filter {
  project?: string;
  archived: 'exclude' | 'include' | 'only';
  pinned?: boolean;
}

/** What an answer of "always" allows for the rest of a session: a tool's id, a command's leading words, or a host. */
export const Grant = z.object({ kind: z.enum(['tool', 'command', 'host']), value: z.string() });
export type Grant = z.infer<typeof Grant>;

type Row = Omit<SessionRecord, 'usage' | 'pinned' | 'archived' | keyof Choices> & {
  usage: string;
  choices: string;
  pinned: number;
  archived: number;
};

const SELECT = `SELECT seq, id, name, title, workspace, project, head, parent_id AS parentId, forked_seq AS forkedSeq, model,
  started_by AS startedBy, choices, usage, pinned, archived, summary, revision, read_revision AS readRevision, created_at AS createdAt,
  updated_at AS updatedAt FROM sessions`;

const DISPOSABLE = `(archived AND iif(json_valid(choices), choices ->> 'disposable', 0) IS 1)`;
const ACTIVE = `EXISTS (SELECT 1 FROM runs WHERE session_id = sessions.id AND status != 'ended')`;
const ARCHIVED = { exclude: 'NOT archived', include: 'true', only: 'archived' };

export function passes(session: SessionRecord, { project, archived }: Filter): boolean {
  const isListed = archived === 'include' || session.archived === (archived === 'only');
  const isHidden = session.startedBy !== null || (session.archived && session.disposable);
  return isListed && !isHidden && (project === undefined || project === session.project);
}

export class Sessions {
  readonly #db: Database;
  readonly #search: Search;
  readonly #byId: Memo<SessionRecord | undefined>;

  constructor(db: Database, search: Search) {
    this.#db = db;
    this.#search = search;
    this.#byId = db.memo();
  }

  create(workspace: string, details: Details = {}): SessionRecord {
    const id = newId('s');
    const sql =
      'INSERT INTO sessions (id, workspace, project, usage, created_at, updated_at) VALUES (?1, ?2, ?3, ?4, ?5, ?5)';
    return this.#db.transaction(() => {
      this.#db.run(sql, id, workspace, this.projectOf(workspace), JSON.stringify(NO_USAGE), new Date().toISOString());
      return this.update(id, details);
    });
  }

  /** What is undefined stays as it is. */
  update(id: string, details: Details): SessionRecord {
    const old = this.get(id);
    const it: SessionRecord = {
      ...old,
      ...Object.fromEntries(Object.entries(details).filter(([, value]) => value !== undefined)),
      agent: details.agent === null ? undefined : (details.agent ?? old.agent),
    };
    const sql = `UPDATE sessions SET name = ?, title = ?, workspace = ?, project = ?, head = ?, parent_id = ?, forked_seq = ?,
      model = ?, choices = ?, usage = ?, pinned = ?, archived = ?, summary = ?, revision = ?, read_revision = ?,
      started_by = ? WHERE id = ?`;
    const place = [it.name, it.title, it.workspace, it.project, it.head, it.parentId, it.forkedSeq];
    const running = [it.model, JSON.stringify(Choices.parse(it)), JSON.stringify(it.usage)];
    const marks = [Number(it.pinned), Number(it.archived), it.summary, it.revision, it.readRevision];
    this.#db.transaction(() => {
      this.#db.run(sql, ...place, ...running, ...marks, it.startedBy, id);
      if (it.title !== old.title || it.name !== old.name)
        this.#search.setTitle(it.seq, `${it.title} ${it.name ?? ''}`.trim());
    });
    return it;
  }

  find(idOrName: string, workspace?: string): SessionRecord | undefined {
    const where = (condition: string, ...values: (string | null)[]): SessionRecord | undefined => {
      const row = this.#db.get<Row>(`${SELECT} WHERE ${condition}`, ...values);
      return row && Object.freeze(parse(row));
    };
    return (
      this.#byId.get(idOrName, () => where('id = ?', idOrName)) ??
      where('workspace = ? AND name = ?', workspace ?? null, idOrName)
    );
  }

  get(idOrName: string, workspace?: string): SessionRecord {
    const session = this.find(idOrName, workspace);
    if (session) return session;
    throw new CairnError('not_found', `There is no session "${idOrName}". \`cairn sessions list\` lists them.`);
  }

  /** The folder under which a workspace's sessions are listed: for a worktree, the one that it was made from. */
  projectOf(workspace: string): string {
    return (
      this.#db.get<{ project: string }>('SELECT project FROM sessions WHERE workspace = ? LIMIT 1', workspace)
        ?.project ?? workspace
    );
  }

  /** The latest active first, starting below `after`. */
  list({ project, archived, pinned }: Filter, limit: number, after = { updatedAt: '~', id: '' }): SessionRecord[] {
    const where = `${ARCHIVED[archived]} ${pinned ? 'AND pinned' : ''} AND started_by IS NULL AND (updated_at, id) < (?1, ?2)
      AND (NOT ${DISPOSABLE} OR ${ACTIVE})`;
    const order = 'ORDER BY updatedAt DESC, id DESC LIMIT ?3';
    const values = [after.updatedAt, after.id, limit];
    if (project === undefined) return this.#db.all<Row>(`${SELECT} WHERE ${where} ${order}`, ...values).map(parse);
    const sql = `${SELECT} WHERE project = ?4 AND ${where} ${order}`;
    return this.#db.all<Row>(sql, ...values, project).map(parse);
  }

  /** Those that share the event `seq`, or any. The one that shares most comes first. */
  forks(id: string, seq = 0): SessionRecord[] {
    const sql = `${SELECT} WHERE parent_id = ? AND forked_seq >= ? ORDER BY forked_seq DESC, seq`;
    return this.#db.all<Row>(sql, id, seq).map(parse);
  }

  /** The session that started this one as a subagent, or inherited it. */
  ownerOf(id: string): string | undefined {
    const sql = 'SELECT session_id AS id FROM events WHERE id = (SELECT started_by FROM sessions WHERE id = ?)';
    return this.#db.get<{ id: string }>(sql, id)?.id;
  }

  subagentsOf(id: string): string[] {
    const sql = 'SELECT sessions.id FROM sessions JOIN events ON events.id = started_by WHERE session_id = ?';
    return this.#db.all<{ id: string }>(sql, id).map((row) => row.id);
  }

  /** As `get`, for what only a session of the user's own can do. */
  getOwn(id: string): SessionRecord {
    const session = this.get(id);
    if (session.startedBy === null) return session;
    throw new CairnError(
      'invalid_params',
      `This session is a subagent's. Do that in its parent, ${this.ownerOf(id)}, or in a fork of it.`,
    );
  }

  /** Those that were last active before `time`, and are not pinned, active, in a worktree or a stored agent's. */
  expired(time: string, among: 'all' | 'disposable' = 'all'): string[] {
    const sql = `SELECT id FROM sessions WHERE updated_at < ? AND NOT pinned AND workspace = project AND started_by IS NULL
      AND NOT ${ACTIVE} ${among === 'all' ? '' : `AND ${DISPOSABLE}`}
      AND NOT EXISTS (SELECT 1 FROM agents WHERE session_id = sessions.id)`;
    return this.#db.all<{ id: string }>(sql, time).map(({ id }) => id);
  }

  idsIn(workspace: string): string[] {
    return this.#db.all<{ id: string }>('SELECT id FROM sessions WHERE workspace = ?', workspace).map(({ id }) => id);
  }

  noteAnswer(id: string): void {
    this.#db.run('UPDATE sessions SET revision = revision + 1 WHERE id = ? AND started_by IS NULL', id);
  }

  addUsage(id: string, usage: Usage): void {
    this.#db.run('UPDATE sessions SET usage = ? WHERE id = ?', JSON.stringify(addUsage(this.get(id).usage, usage)), id);
  }

  grant(id: string, { kind, value }: Grant): void {
    this.#db.run('INSERT OR IGNORE INTO grants VALUES (?, ?, ?)', id, kind, value);
  }

  grants(id: string): Grant[] {
    return this.#db.all<Grant>('SELECT kind, value FROM grants WHERE session_id = ?', id);
  }
}

function parse({ usage, choices, pinned, archived, ...row }: Row): SessionRecord {
  const marks = { pinned: pinned === 1, archived: archived === 1 };
  return {
    ...row,
    ...marks,
    ...(parseStored(Choices, choices) ?? Choices.parse({})),
    usage: parseStored(Usage, usage) ?? NO_USAGE,
  };
}
