"""What a task says about where it stands."""
