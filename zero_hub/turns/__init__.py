"""From the messages that are due to a turn of an agent."""
