"""Reaching Slack: the Web API, Socket Mode, tokens and limits."""
