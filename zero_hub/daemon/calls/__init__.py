"""Takes a call from a socket to its command: who is calling, and whether they may."""
