"""Listing, explaining and writing profiles."""
