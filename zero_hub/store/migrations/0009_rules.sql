-- The item that an event is about, as JSON.
ALTER TABLE events ADD COLUMN item TEXT;

CREATE TABLE rules (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE queued_items (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE started_items (id TEXT PRIMARY KEY, data TEXT NOT NULL);
