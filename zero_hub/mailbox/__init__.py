"""Each task's queue of messages, and who may write to it."""
