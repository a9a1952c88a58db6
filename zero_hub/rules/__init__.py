"""Rules: an event starts a task. A rule is a follow with no task, and has a mailbox as one does."""
