"""Tasks: their mailboxes, turns, agents and states."""
