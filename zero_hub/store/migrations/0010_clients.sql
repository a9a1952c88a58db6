-- The other computers that may call this hub, with the hashes of their tokens.
CREATE TABLE clients (id TEXT PRIMARY KEY, data TEXT NOT NULL);
