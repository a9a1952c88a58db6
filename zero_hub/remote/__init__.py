"""The hub's side of being reached from other computers."""
