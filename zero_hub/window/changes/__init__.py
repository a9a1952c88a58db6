"""The Changes pane: a task's diff, and the comments that the person writes on it."""
