-- What came of each call that had an idempotency key. `owner` is the calling task, or ''.
CREATE TABLE receipts (
    owner TEXT NOT NULL,
    key TEXT NOT NULL,
    at REAL NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (owner, key)
);
CREATE INDEX receipts_by_age ON receipts (at);

CREATE TABLE worktrees (id TEXT PRIMARY KEY, data TEXT NOT NULL);
