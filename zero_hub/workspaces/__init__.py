"""Project folders, git and the worktrees that the hub makes."""
