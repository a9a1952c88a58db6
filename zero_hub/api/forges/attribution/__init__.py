"""Whether a task caused an event, as far as that is the same on every forge."""
