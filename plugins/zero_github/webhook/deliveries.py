"""What a webhook delivery says: whether GitHub sent it, and which topics to read. All pure."""

import hashlib
import hmac
from urllib.parse import parse_qs, urlsplit

import msgspec
from msgspec import Struct

from zero_github.targets.parse import Target, commit_name


class _Numbered(Struct):
    number: int


class _Checked(Struct):
    head_sha: str = ""
    pull_requests: list[_Numbered | None] | None = None


class _Repository(Struct):
    full_name: str
    html_url: str = ""


class Delivery(Struct):
    """Only where something happened is taken from it. What happened is read from GitHub."""

    repository: _Repository | None = None
    pull_request: _Numbered | None = None
    issue: _Numbered | None = None
    check_run: _Checked | None = None
    check_suite: _Checked | None = None
    workflow_run: _Checked | None = None
    sha: str = ""


def is_signed(body: bytes, signature: str, secret: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode(errors="replace"))


def read(body: bytes) -> Delivery | None:
    """A webhook sends JSON, or by GitHub's default a form with the JSON in one field."""
    if body.startswith(b"payload="):
        body = parse_qs(body.decode(errors="replace")).get("payload", [""])[0].encode()
    try:
        return msgspec.json.decode(body, type=Delivery)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def topics(delivery: Delivery) -> set[str]:
    """What to hint at, whatever is followed here, as another hub may follow it."""
    if delivery.repository is None:
        return set()
    repo = delivery.repository.full_name.lower()
    host = urlsplit(delivery.repository.html_url).netloc.lower()
    check = delivery.check_run or delivery.check_suite or delivery.workflow_run or _Checked()
    named = [delivery.pull_request, delivery.issue, *(check.pull_requests or ())]
    found = {Target(host, repo, each.number).topic for each in named if each}
    # A status, or a check on a fork's pull request, names only its commit.
    sha = check.head_sha or delivery.sha
    return found or ({commit_name(host, repo, sha)} if sha else set())
