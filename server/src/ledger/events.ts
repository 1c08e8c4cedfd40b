import { CairnError } from '../../../protocol/errors.ts';
import type { Todo } from '../../../protocol/resources.ts';
import type { Blobs } from './blobs.ts';
import type { Database } from './database.ts';
import { blobsOf, EVENT_VERSION, EventBody, NO_MODEL, type Ending, type Event } from './event-types.ts';
import { textOf } from '../models/model.ts';
import { newId } from './ids.ts';
import type { Search } from './search.ts';

const MAX_INLINE_CHARACTERS = 32 * 1024;

interface Row {
  seq: number;
  id: string;
  parent: string | null;
  session_id: string;
  run_id: string;
  time: string;
  payload: string | null;
  blob: string | null;
}

/** A stretch of a session's past: the events of `owner`, up to `last`. */
interface Stretch {
  owner: string;
  last: number;
}

export interface Placing {
  id?: string;
  time?: string;
  /** By default the session's head. Any other starts a new branch of the conversation. */
  parent?: string | null;
}

/**
 * Immutable events, in two orders. Each names its parent, and a session points to the last one: that is its
 * conversation. Its past is all that happened in it, by `seq`, with what a rewind took out of the conversation.
 */
export class Events {
  readonly #db: Database;
  readonly #blobs: Blobs;
  readonly #search: Search;

  constructor(db: Database, blobs: Blobs, search: Search) {
    this.#db = db;
    this.#blobs = blobs;
    this.#search = search;
  }

  append(sessionId: string, runId: string, body: EventBody, placing: Placing = {}): Event {
    return this.#db.transaction(() => {
      const { id = newId('e'), time = new Date().toISOString(), parent = this.#head(sessionId) } = placing;
      const json = JSON.stringify(body);
      const blob = json.length > MAX_INLINE_CHARACTERS ? this.#blobs.put(json) : null;
      const row = [id, parent, sessionId, runId, body.type, EVENT_VERSION, time, blob ? null : json, blob];
      const sql = `INSERT INTO events VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9,
        iif(?10, ?1, (SELECT todos_id FROM events WHERE id = ?2)))`;
      const seq = this.#db.insert(sql, ...row, Number(body.type === 'result' && body.todos !== undefined));
      this.#db.run('UPDATE sessions SET head = ?, updated_at = ? WHERE id = ?', id, time, sessionId);
      this.#blobs.keep(id, [blob, ...blobsOf(body)]);
      const event = { ...body, id, seq, parent, runId, time };
      if (event.type === 'prompt' && event.settings?.model !== NO_MODEL) this.#search.addMessage(seq, event.text);
      if (event.type === 'reply' && event.model !== NO_MODEL) this.#search.addMessage(seq, textOf(event, 'text'));
      return event;
    });
  }

  /** The conversation, from `head` towards the first event. It reads only as far as the caller goes. */
  *backwards(head: string | null): Generator<Event> {
    for (let id = head; id !== null;) {
      const row: Row | undefined = this.#db.get<Row>('SELECT * FROM events WHERE id = ?', id);
      if (!row) return;
      yield this.#event(row);
      id = row.parent;
    }
  }

  runAt(head: string | null): string | undefined {
    return this.#db.get<{ run_id: string }>('SELECT run_id FROM events WHERE id = ?', head)?.run_id;
  }

  /** Of all sessions. */
  latestSeq(): number {
    return this.#db.get<{ seq: number | null }>('SELECT max(seq) AS seq FROM events')?.seq ?? 0;
  }

  /** How the run ended, when `head` is a run's end. */
  endingAt(head: string | null): Ending | undefined {
    const row = this.#db.get<Row>(`SELECT * FROM events WHERE id = ? AND type = 'end'`, head);
    const body = row && this.#body(row);
    return body?.type === 'end' ? body : undefined;
  }

  /** The to-do list of the conversation that ends at `head`. */
  todosAt(head: string | null): Todo[] {
    const row = this.#db.get<Row>('SELECT * FROM events WHERE id = (SELECT todos_id FROM events WHERE id = ?)', head);
    const body = row && this.#body(row);
    return (body?.type === 'result' && body.todos) || [];
  }

  /** The session's past, the latest first, down to but without the event `after`. With `types`, only those. */
  *past(sessionId: string, after = 0, types?: readonly Event['type'][]): Generator<Event> {
    const sql = `SELECT * FROM events WHERE session_id = ?1 AND seq > ?2 AND seq <= ?3
      AND (?4 IS NULL OR type IN (SELECT value FROM json_each(?4))) ORDER BY seq DESC LIMIT 100`;
    const wanted = types ? JSON.stringify(types) : null;
    for (const stretch of this.stretches(sessionId)) {
      for (let { last } = stretch; last > after;) {
        const rows = this.#db.all<Row>(sql, stretch.owner, after, last, wanted);
        for (const row of rows) yield this.#event(row);
        last = (rows.at(-1)?.seq ?? 0) - 1;
      }
    }
  }

  /** The event of one of the session's items. That of a tool call is its reply. */
  ofItem(sessionId: string, itemId: string): Event {
    const row = this.#db.get<Row>('SELECT * FROM events WHERE id = ?', itemId.replace(/\.\d+$/, ''));
    const isOwn =
      row && this.stretches(sessionId).some(({ owner, last }) => owner === row.session_id && row.seq <= last);
    if (isOwn) return this.#event(row);
    throw new CairnError(
      'not_found',
      `Session ${sessionId} has no item "${itemId}". \`cairn sessions show\` gives their ids.`,
    );
  }

  /** The last event before the next message: for a reply, the last of its calls' results. */
  endOfExchange(sessionId: string, start: Event): Event {
    const sql = 'SELECT * FROM events WHERE session_id = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT 1';
    let end = start;
    for (const { owner, last } of this.stretches(sessionId).toReversed()) {
      for (let row; (row = this.#db.get<Row>(sql, owner, end.seq, last));) {
        const next = this.#event(row);
        if (next.parent !== end.id || ['prompt', 'briefing', 'reply', 'compaction', 'rewind'].includes(next.type))
          return end;
        end = next;
      }
    }
    return end;
  }

  /** Its own events, then those that it shares with its parent, and so on. */
  stretches(sessionId: string): Stretch[] {
    const stretches: Stretch[] = [];
    for (let next: Stretch | undefined = { owner: sessionId, last: Number.MAX_SAFE_INTEGER }; next;) {
      stretches.push(next);
      const sql =
        'SELECT parent_id AS owner, min(forked_seq, ?) AS last FROM sessions WHERE id = ? AND parent_id IS NOT NULL';
      next = this.#db.get<Stretch>(sql, next.last, next.owner);
    }
    return stretches;
  }

  #head(sessionId: string): string | null {
    return this.#db.get<{ head: string | null }>('SELECT head FROM sessions WHERE id = ?', sessionId)?.head ?? null;
  }

  #event(row: Row): Event {
    return { ...this.#body(row), id: row.id, seq: row.seq, parent: row.parent, runId: row.run_id, time: row.time };
  }

  /** A damaged record becomes a marked gap, so that the rest of the session opens. */
  #body({ payload, blob }: Row): EventBody {
    try {
      return EventBody.parse(JSON.parse(payload ?? this.#blobs.text(blob ?? '')));
    } catch {
      return { type: 'notice', level: 'warning', text: 'A record here is damaged, and was left out.' };
    }
  }
}
