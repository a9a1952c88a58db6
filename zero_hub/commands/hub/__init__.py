"""Running and setting up the hub."""
