"""Answering from a phone."""
