"""Making backups of a home, and restoring them."""
