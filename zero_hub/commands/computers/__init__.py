"""Letting other computers use this hub."""
