"""Receives GitHub's webhooks."""
