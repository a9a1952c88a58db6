"""Turns what a user typed into a topic."""
