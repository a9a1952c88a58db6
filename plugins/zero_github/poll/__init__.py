"""Decides when to read a topic, and reads it."""
