/** Migration N takes a ledger from version N - 1 to N. A released one is never edited. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE blobs (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL);

  -- The owner is an event's id or, for what waits and pending messages hold, a session's.
  CREATE TABLE blob_uses (owner TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (owner, hash)) WITHOUT ROWID;
  CREATE INDEX blob_uses_by_hash ON blob_uses (hash);

  CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    parent TEXT,
    session_id TEXT NOT NULL,
    run_id TEXT NOT NULL,
    type TEXT NOT NULL,
    version INTEGER NOT NULL,
    time TEXT NOT NULL,
    payload TEXT,
    blob TEXT,
    -- The event that last set the to-do list: this one, or one of its ancestors.
    todos_id TEXT
  );
  CREATE INDEX events_by_session ON events (session_id);

  CREATE TABLE sessions (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    name TEXT,
    title TEXT NOT NULL DEFAULT '',
    workspace TEXT NOT NULL,
    -- Where it is listed: its workspace, or the folder that its worktree was made from.
    project TEXT NOT NULL,
    head TEXT,
    -- It shares the events of its parent up to this one.
    parent_id TEXT,
    forked_seq INTEGER NOT NULL DEFAULT 0,
    -- Of a subagent: the intent that started it. Whichever session owns that event owns this one.
    started_by TEXT,
    model TEXT,
    choices TEXT NOT NULL DEFAULT '{}',
    usage TEXT NOT NULL,
    pinned INTEGER NOT NULL DEFAULT 0,
    archived INTEGER NOT NULL DEFAULT 0,
    summary TEXT,
    revision INTEGER NOT NULL DEFAULT 0,
    read_revision INTEGER NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    UNIQUE (workspace, name)
  );
  CREATE INDEX sessions_by_time ON sessions (updated_at, id);
  CREATE INDEX sessions_by_project ON sessions (project, updated_at, id);
  CREATE INDEX sessions_by_parent ON sessions (parent_id) WHERE parent_id IS NOT NULL;
  CREATE INDEX sessions_by_starter ON sessions (started_by) WHERE started_by IS NOT NULL;
  CREATE INDEX sessions_pinned ON sessions (updated_at, id) WHERE pinned;

  -- Their rowids are the seq of an event, and of a session.
  CREATE VIRTUAL TABLE message_search USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2');
  CREATE VIRTUAL TABLE title_search USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2');
  INSERT INTO message_search (message_search, rank) VALUES ('secure-delete', 1);
  INSERT INTO title_search (title_search, rank) VALUES ('secure-delete', 1);

  CREATE TABLE folders (identity TEXT PRIMARY KEY, path TEXT NOT NULL UNIQUE);

  CREATE TABLE runs (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    status TEXT NOT NULL,
    settings TEXT NOT NULL,
    progress TEXT NOT NULL,
    -- What features add to its system prompt. It is kept only until the run ends.
    sections TEXT,
    -- Of a subagent: the run that waits for it.
    parent_id TEXT
  );
  CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id IS NOT NULL;
  CREATE INDEX runs_by_session ON runs (session_id);
  CREATE INDEX runs_not_ended ON runs (session_id, seq) WHERE status != 'ended';

  CREATE TABLE messages (
    seq INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    steering INTEGER NOT NULL,
    text TEXT NOT NULL,
    files TEXT NOT NULL,
    expansion TEXT
  );
  CREATE INDEX messages_by_run ON messages (run_id);

  CREATE TABLE waits (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    run_id TEXT NOT NULL,
    state TEXT NOT NULL,
    wait TEXT NOT NULL,
    subject TEXT NOT NULL,
    answer TEXT
  );
  CREATE INDEX waits_by_session ON waits (session_id);
  CREATE INDEX waits_not_closed ON waits (run_id) WHERE state != 'closed';
  CREATE INDEX waits_open ON waits (seq) WHERE state = 'open';

  CREATE TABLE grants (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (session_id, kind, value)
  );

  -- The id is a session's. The plan is null once the replay is over, and the row goes with the scratch folder.
  CREATE TABLE replays (id TEXT PRIMARY KEY, scratch TEXT NOT NULL, plan TEXT);

  -- A seq is never used again: it tells which memories were stored side by side.
  CREATE TABLE memories (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    agent TEXT,
    origin TEXT NOT NULL,
    session_id TEXT,
    item_id TEXT,
    time TEXT NOT NULL,
    expires TEXT,
    edited_at TEXT,
    revision INTEGER NOT NULL,
    source TEXT,
    content TEXT NOT NULL
  );
  CREATE INDEX memories_by_project ON memories (project);
  CREATE INDEX memories_by_expiry ON memories (expires) WHERE expires IS NOT NULL;

  -- Its rowid is the seq of a memory.
  CREATE VIRTUAL TABLE memory_search USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');
  INSERT INTO memory_search (memory_search, rank) VALUES ('secure-delete', 1);

  -- The seqs that an unfinished import has taken.
  CREATE TABLE memory_imports (first INTEGER PRIMARY KEY, last INTEGER NOT NULL);

  -- It moves with every change to memories but an addition at the end, and so tells the search thread to read them again.
  CREATE TABLE memory_revision (count INTEGER NOT NULL);
  INSERT INTO memory_revision VALUES (0);
  CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN UPDATE memory_revision SET count = count + 1; END;
  CREATE TRIGGER memory_moved AFTER UPDATE ON memories BEGIN UPDATE memory_revision SET count = count + 1; END;
  CREATE TRIGGER memories_imported AFTER DELETE ON memory_imports BEGIN UPDATE memory_revision SET count = count + 1; END;

  -- A store is a Qdrant collection. The vectors of a space that has one are NULL here.
  CREATE TABLE memory_spaces (id INTEGER PRIMARY KEY, name TEXT NOT NULL, store TEXT, size INTEGER);
  CREATE TABLE memory_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    seq INTEGER NOT NULL,
    space INTEGER NOT NULL,
    vector BLOB,
    UNIQUE (seq, space)
  );
  -- Memories that were edited or forgotten, whose old vectors a store still holds.
  CREATE TABLE memory_strays (store TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (store, id));

  -- The owner is a project's path, an agent's name, or '' for the user.
  CREATE TABLE blocks (
    scope TEXT NOT NULL,
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    content TEXT NOT NULL,
    revision INTEGER NOT NULL,
    time TEXT NOT NULL,
    session_id TEXT,
    item_id TEXT,
    expiring TEXT NOT NULL,
    PRIMARY KEY (scope, owner, name)
  );

  CREATE TABLE memory_writes (
    id TEXT PRIMARY KEY REFERENCES events (id) ON DELETE CASCADE,
    call_id TEXT UNIQUE,
    reversal TEXT NOT NULL,
    result TEXT NOT NULL,
    undone_at TEXT,
    -- The ids of the sessions whose model knows that it was undone.
    told TEXT NOT NULL DEFAULT ''
  );
  CREATE INDEX memory_writes_undone ON memory_writes (undone_at) WHERE undone_at IS NOT NULL;

  CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    definition TEXT NOT NULL,
    session_id TEXT REFERENCES sessions (id) ON DELETE SET NULL,
    saved_at TEXT NOT NULL
  );
  CREATE INDEX agents_by_session ON agents (session_id);

  CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    hash BLOB NOT NULL,
    scopes TEXT NOT NULL,
    created_at TEXT NOT NULL,
    expires_at TEXT
  );
  -- One row while HTTP is on, so that the next host serves it too.
  CREATE TABLE http (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL);

  -- The page comes last, so that a list does not read it.
  CREATE TABLE shares (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    token TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    redact_args INTEGER NOT NULL,
    strip_system INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    expires_at TEXT,
    html TEXT NOT NULL
  );
  CREATE INDEX shares_by_session ON shares (session_id);

  CREATE TABLE trust (workspace TEXT PRIMARY KEY, hash TEXT NOT NULL);

  CREATE TABLE commands (id TEXT PRIMARY KEY, result TEXT NOT NULL, time TEXT NOT NULL);
  CREATE INDEX commands_by_time ON commands (time);

  CREATE TABLE processes (pid INTEGER PRIMARY KEY, identity TEXT NOT NULL);

  CREATE TABLE writes (path TEXT PRIMARY KEY, before BLOB NOT NULL, after BLOB NOT NULL);
  `,
  `
  -- The plan comes last, so that reading the progress does not read it.
  CREATE TABLE workflow_runs (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    -- When a question or an event that it waits for times out, in milliseconds since 1970.
    due_at INTEGER,
    progress TEXT NOT NULL,
    -- With secrets masked.
    output TEXT,
    plan TEXT NOT NULL
  );
  CREATE INDEX workflow_runs_due ON workflow_runs (due_at) WHERE due_at IS NOT NULL;

  CREATE TABLE workflow_steps (
    seq INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    record TEXT NOT NULL,
    UNIQUE (run_id, key)
  );

  -- The call is the one that took the event.
  CREATE TABLE workflow_events (
    seq INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    call_id TEXT,
    data TEXT NOT NULL
  );
  CREATE INDEX workflow_events_by_run ON workflow_events (run_id, name);
  `,
  `
  CREATE TABLE inbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    project TEXT,
    session_id TEXT REFERENCES sessions (id) ON DELETE CASCADE,
    run_id TEXT,
    wait_id TEXT,
    automation_id TEXT,
    occurrence_id TEXT,
    seen INTEGER NOT NULL,
    delivered INTEGER NOT NULL
  );
  CREATE INDEX inbox_by_session ON inbox (session_id);
  CREATE INDEX inbox_unseen ON inbox (automation_id) WHERE NOT seen;

  CREATE TABLE automations (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, request_id TEXT UNIQUE, record TEXT NOT NULL);

  CREATE TABLE occurrences (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    automation_id TEXT NOT NULL REFERENCES automations (id),
    open INTEGER NOT NULL,
    -- When its result is next to be mailed.
    mail_at INTEGER,
    -- Its session, if it ended with changes in a worktree.
    worked_in TEXT,
    record TEXT NOT NULL
  );
  CREATE INDEX occurrences_by_automation ON occurrences (automation_id);
  CREATE UNIQUE INDEX occurrences_open ON occurrences (automation_id) WHERE open;
  CREATE INDEX occurrences_with_worktrees ON occurrences (automation_id) WHERE worked_in IS NOT NULL;
  CREATE INDEX occurrences_to_mail ON occurrences (mail_at) WHERE mail_at IS NOT NULL;

  -- One with no payload has fired or never will, and is kept for its key.
  CREATE TABLE automation_events (
    seq INTEGER PRIMARY KEY,
    automation_id TEXT NOT NULL REFERENCES automations (id),
    key TEXT NOT NULL,
    time INTEGER NOT NULL,
    occurrence_id TEXT,
    payload TEXT,
    UNIQUE (automation_id, key)
  );
  CREATE INDEX automation_events_in_order ON automation_events (automation_id);
  CREATE INDEX automation_events_unfired ON automation_events (automation_id, occurrence_id) WHERE payload IS NOT NULL;
  CREATE INDEX automation_events_taken ON automation_events (occurrence_id) WHERE occurrence_id IS NOT NULL;
  `,
];
