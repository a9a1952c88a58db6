"""A task's record and its state."""
