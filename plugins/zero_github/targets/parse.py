"""Parses links and `owner/repo#12`. Everything here is pure."""

import re

from zero_github.settings import DOT_COM
from zero_github.targets import QUALIFIERS
from zero_hub.api.forges import ForgeLinks, ItemTarget

LINKS = ForgeLinks(
    name="github",
    pull_paths=("pull", "pulls"),
    branch_paths=("commits", "tree"),
    anchors={"discussion_r": "discussion_r", "r": "discussion_r", "issuecomment-": "issuecomment-"},
    create_command="gh pr create",
    qualifiers=QUALIFIERS,
    operators=True,
    default_host=DOT_COM,
    ssh_hosts={f"ssh.{DOT_COM}": DOT_COM},
)
_HOST = r"(?:www\.)?(?P<host>[a-z0-9][a-z0-9.-]*(?::\d{1,5})?)"
_REPO = r"(?P<repo>[a-z0-9][\w-]*/(?!\.\.?(?![\w.-]))[\w.-]+?)"
_NUMBER = r"0*(?P<number>[1-9]\d{0,9})"
_LINK = re.compile(
    rf"(?:https?://)?{_HOST}/{_REPO}/(?P<kind>pulls?|issues)/{_NUMBER}"
    r"(?:\.diff|\.patch)?(?:[/?][^#\s]*)?(?:#(?P<fragment>\S*))?",
    re.ASCII,
)
_SHORT = re.compile(rf"(?:{_HOST}/)?{_REPO}#{_NUMBER}(?:/(?P<fragment>[\w-]+))?", re.ASCII)
_IN_CHECKOUT = re.compile(rf"[#!]{_NUMBER}|", re.ASCII)


def parse(typed: str) -> ItemTarget | None:
    # Chat programs put links in angle brackets, and a sentence may end right after one.
    text = typed.strip().lower().lstrip("<").rstrip(">.,")
    found = _LINK.fullmatch(text) or _SHORT.fullmatch(text)
    if not found:
        return None
    anchor = LINKS.anchor(found["fragment"] or "")
    # A pull request's conversation has no threads, so a link into it means the whole of it.
    if found.groupdict().get("kind", "").startswith("pull") and anchor.startswith("issuecomment-"):
        anchor = ""
    return ItemTarget(found["host"] or DOT_COM, found["repo"], int(found["number"]), anchor=anchor)


def parse_topic(topic: str) -> ItemTarget:
    found = parse(topic)
    if found is None:
        raise ValueError(f"{topic} is not a GitHub topic")
    return found


def inline_id(target: ItemTarget) -> int:
    """The first comment of the thread on the diff that is meant, or 0."""
    return int(target.anchor.partition("discussion_r")[2] or 0)


def comment_id(target: ItemTarget) -> int:
    """The comment on an issue whose thread is meant, or 0."""
    return int(target.anchor.partition("issuecomment-")[2] or 0)


def needs_checkout(typed: str) -> bool:
    """Whether it is `#12` or nothing, which only a git checkout gives a meaning."""
    return bool(_IN_CHECKOUT.fullmatch(typed))
