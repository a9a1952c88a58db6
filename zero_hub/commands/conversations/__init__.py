"""A task's conversation and its queue."""
