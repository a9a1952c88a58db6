"""What commands ask for: starting, leading, pausing, archiving and deleting tasks."""
