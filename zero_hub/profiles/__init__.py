"""Profiles: where they are written, and what each comes to."""
