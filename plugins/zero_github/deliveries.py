"""What a webhook delivery says: whether GitHub sent it, and which topics to read. All pure."""

import hashlib
import hmac
from collections.abc import Iterable
from urllib.parse import parse_qs, urlsplit

import msgspec
from msgspec import Struct

from zero_github.cursor import load
from zero_github.targets import Target, of_topic
from zero_hub.api import FollowInfo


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


def topics(delivery: Delivery, follows: Iterable[FollowInfo]) -> set[str]:
    """Topics that are not followed here are among them, as another hub may follow those."""
    if delivery.repository is None:
        return set()
    repo = delivery.repository.full_name.lower()
    check = delivery.check_run or delivery.check_suite or delivery.workflow_run or _Checked()
    named = [delivery.pull_request, delivery.issue, *(check.pull_requests or ())]
    numbers = {each.number for each in named if each}
    # A status, or a check on a fork's pull request, names only its commit.
    sha = check.head_sha or delivery.sha
    found, covered = set(), set()
    for topic, cursor in {follow.topic: follow.cursor for follow in follows}.items():
        item = load(cursor).item if cursor else None
        if item and item.repo == repo and (item.number in numbers or (sha and sha == item.head)):
            found.add(topic)
            covered |= {item.number} if of_topic(topic).whole else set()
    host = urlsplit(delivery.repository.html_url).netloc.lower()
    return found | {Target(host, repo, number).topic for number in numbers - covered if host}
