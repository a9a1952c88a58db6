"""Notices to the person, and their answers from a phone."""
