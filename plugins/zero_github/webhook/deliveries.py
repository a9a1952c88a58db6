"""Checks the signature, and finds what a webhook's delivery is about."""

import msgspec
from msgspec import Struct

from zero_github.targets.parse import LINKS
from zero_hub.api import WebhookRequest
from zero_hub.api.forges import WebhookHint


class _ItemRef(Struct):
    number: int


class _CheckRef(Struct):
    head_sha: str = ""
    pull_requests: list[_ItemRef | None] | None = None


class _RepositoryRef(Struct):
    full_name: str
    html_url: str = ""


class WebhookDelivery(Struct):
    """Only the fields that name a topic. The change itself is then read from GitHub's API."""

    repository: _RepositoryRef | None = None
    pull_request: _ItemRef | None = None
    issue: _ItemRef | None = None
    check_run: _CheckRef | None = None
    check_suite: _CheckRef | None = None
    workflow_run: _CheckRef | None = None
    sha: str = ""


class GitHubWebhooks:
    title = "GitHub"
    links = LINKS

    def is_signed(self, request: WebhookRequest, secret: str) -> bool:
        return request.is_signed("x-hub-signature-256", secret)

    def webhook_hint(self, payload: bytes) -> WebhookHint | None:
        sent = msgspec.json.decode(payload, type=WebhookDelivery)
        if (repo := sent.repository) is None:
            return None
        check = sent.check_run or sent.check_suite or sent.workflow_run or _CheckRef()
        named = [sent.pull_request, sent.issue, *(check.pull_requests or ())]
        items = [f"#{each.number}" for each in named if each]
        # A status, or a check on a fork's pull request, names only its commit.
        commit = "" if items else check.head_sha or sent.sha
        return WebhookHint(repo.html_url, repo.full_name, items, commit)
