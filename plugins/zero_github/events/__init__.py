"""Pure functions that turn what was read into events."""
