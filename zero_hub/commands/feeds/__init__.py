"""The streams that the window reads."""
