-- Records that the hub keeps in memory, each as JSON.
CREATE TABLE tasks (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE topics (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE follows (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE runs (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE exchanges (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE accounts (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE workspaces (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE worktrees (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE clients (id TEXT PRIMARY KEY, data TEXT NOT NULL);

CREATE TABLE asks (id TEXT PRIMARY KEY, state TEXT NOT NULL, data TEXT NOT NULL);
CREATE INDEX asks_by_state ON asks (state);
-- Answered asks are kept for good, so finding one task's or agent's must not read them all.
CREATE INDEX asks_by_task ON asks (json_extract(data, '$.task'));
CREATE INDEX asks_by_agent ON asks (json_extract(data, '$.agent'));

-- `epoch` tells one stretch of following a topic from the next, whose keys may start again.
-- `shared` is a source's name for a message that shows on several of its topics.
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    epoch TEXT NOT NULL,
    key TEXT NOT NULL,
    topic TEXT NOT NULL,
    source TEXT NOT NULL,
    at REAL NOT NULL,
    text TEXT NOT NULL,
    body TEXT NOT NULL,
    author TEXT NOT NULL,
    url TEXT NOT NULL,
    ref TEXT NOT NULL,
    trusted INTEGER NOT NULL,
    shared TEXT,
    UNIQUE (epoch, key)
);
CREATE INDEX events_shared ON events (source, shared) WHERE shared IS NOT NULL;

-- The keys under which a task's own replies will be read back.
CREATE TABLE posts (
    task TEXT NOT NULL,
    topic TEXT NOT NULL,
    key TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (task, topic, key)
) WITHOUT ROWID;

-- A row stays after it has left the queue: its `fate` is what `zero why` shows.
-- `enclosed` is what came with it, as JSON. `place` is its place in the queue, if not its id.
CREATE TABLE mailbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task TEXT NOT NULL,
    kind TEXT NOT NULL,
    fate TEXT NOT NULL,
    at REAL NOT NULL,
    due REAL,
    title TEXT NOT NULL DEFAULT '',
    text TEXT NOT NULL DEFAULT '',
    peer TEXT NOT NULL DEFAULT '',
    subject TEXT,
    event INTEGER,
    unscreened INTEGER NOT NULL DEFAULT 0,
    delivery TEXT,
    tries INTEGER NOT NULL DEFAULT 0,
    enclosed TEXT,
    place INTEGER
);
CREATE INDEX mailbox_by_task ON mailbox (task, fate, due);
CREATE INDEX mailbox_in_order ON mailbox (task);
CREATE INDEX mailbox_by_event ON mailbox (event) WHERE event IS NOT NULL;
CREATE INDEX mailbox_by_delivery ON mailbox (delivery) WHERE delivery IS NOT NULL;
CREATE INDEX mailbox_unscreened ON mailbox (task) WHERE unscreened;
CREATE INDEX mailbox_held ON mailbox (peer) WHERE fate = 'held';
CREATE INDEX mailbox_by_subject ON mailbox (peer, subject)
    WHERE subject IS NOT NULL AND fate IN ('queued', 'held', 'stopped');

CREATE TABLE transcript (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task TEXT NOT NULL,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    data TEXT
);
CREATE INDEX transcript_by_task ON transcript (task);
CREATE INDEX transcript_by_kind ON transcript (task, kind);

CREATE TABLE results (task TEXT PRIMARY KEY, text TEXT NOT NULL);

-- What came of each call that had an idempotency key. `owner` is the calling task, or ''.
CREATE TABLE receipts (
    owner TEXT NOT NULL,
    key TEXT NOT NULL,
    at REAL NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (owner, key)
);
CREATE INDEX receipts_by_age ON receipts (at);
