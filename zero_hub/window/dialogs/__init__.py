"""What opens on top of a page."""
