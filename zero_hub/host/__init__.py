"""Loads plugins, and keeps each from hurting the rest."""
