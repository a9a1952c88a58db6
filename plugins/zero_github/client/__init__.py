"""Talks to a GitHub host: REST, GraphQL, tokens and rate limits."""
