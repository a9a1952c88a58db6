-- What came with a message, as JSON; and its place in the queue, where that is not its id.
ALTER TABLE mailbox ADD COLUMN enclosed TEXT;
ALTER TABLE mailbox ADD COLUMN place INTEGER;
