"""Providers, and the processes of the agents that they run."""
