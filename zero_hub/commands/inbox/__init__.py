"""Asking the person, and answering."""
