"""Reads the targets that list things: a search, and a branch."""
