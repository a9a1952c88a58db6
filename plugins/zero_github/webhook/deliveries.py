"""Finds the topics that a webhook's delivery is about."""

from urllib.parse import parse_qs, urlsplit

import msgspec
from msgspec import Struct

from zero_github.targets.parse import Target, commit_name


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


def read(body: bytes) -> WebhookDelivery | None:
    """A webhook sends JSON, or by GitHub's default a form with the JSON in one field."""
    if body.startswith(b"payload="):
        body = parse_qs(body.decode(errors="replace")).get("payload", [""])[0].encode()
    try:
        return msgspec.json.decode(body, type=WebhookDelivery)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def topics(delivery: WebhookDelivery) -> set[str]:
    """The topics to hint at, even those not followed here, as another hub may follow them."""
    if delivery.repository is None:
        return set()
    repo = delivery.repository.full_name.lower()
    host = urlsplit(delivery.repository.html_url).netloc.lower()
    check = delivery.check_run or delivery.check_suite or delivery.workflow_run or _CheckRef()
    named = [delivery.pull_request, delivery.issue, *(check.pull_requests or ())]
    found = {Target(host, repo, each.number).topic for each in named if each}
    # A status, or a check on a fork's pull request, names only its commit.
    sha = check.head_sha or delivery.sha
    return found or ({commit_name(host, repo, sha)} if sha else set())
