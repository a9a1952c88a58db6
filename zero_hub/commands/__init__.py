"""The hub's own commands. Each parses, calls a service and returns a value."""
