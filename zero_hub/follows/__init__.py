"""From a source's reads to a task's digest."""
