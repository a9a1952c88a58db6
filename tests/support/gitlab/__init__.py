"""A stand-in for GitLab on loopback, written from GitLab's API docs and source."""

from tests.support.gitlab.server import TOKEN, GitLabStandIn

__all__ = ["TOKEN", "GitLabStandIn"]
