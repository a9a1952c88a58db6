"""What a user can type to name something on a forge."""
