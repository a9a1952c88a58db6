-- A source's name for a message that shows on several of its topics.
ALTER TABLE events ADD COLUMN shared TEXT;
CREATE INDEX events_shared ON events (source, shared) WHERE shared IS NOT NULL;
