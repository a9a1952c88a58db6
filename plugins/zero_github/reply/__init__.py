"""`zero reply`: posts comments and resolves threads."""
