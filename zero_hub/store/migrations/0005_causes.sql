-- What set a message off, as in `Event.cause`. The loop breaker counts rounds by it.
ALTER TABLE mailbox ADD COLUMN cause TEXT NOT NULL DEFAULT '';
