"""Following things, and their events."""
