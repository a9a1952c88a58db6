"""The hub's process: it wires the services together and listens."""
