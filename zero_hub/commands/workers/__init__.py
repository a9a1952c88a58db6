"""Leading workers, and the folders that they work in."""
