"""GitHub's answers as the snapshots that the forge toolkit takes. Everything here is pure."""
