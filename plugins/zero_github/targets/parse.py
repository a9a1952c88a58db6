"""Parses links, `owner/repo#12` and git remotes. Everything here is pure."""

import re
from dataclasses import dataclass

from zero_github.settings import DOT_COM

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
_REMOTE = re.compile(
    rf"(?:(?P<scheme>[a-z+]+)://)?(?:[^@/]+@)?{_HOST}[:/]{_REPO}(?:\.git)?/?", re.ASCII
)
_INLINE = re.compile(r"(?:discussion_)?r(\d{1,18})", re.ASCII)
_COMMENT = re.compile(r"issuecomment-(\d{1,18})", re.ASCII)


@dataclass(frozen=True, slots=True)
class Target:
    """A pull request or an issue, or with `inline` or `comment` one thread of it."""

    host: str
    repo: str
    number: int
    inline: int = 0
    comment: int = 0

    @property
    def topic(self) -> str:
        thread = f"/discussion_r{self.inline}" if self.inline else ""
        thread = f"/issuecomment-{self.comment}" if self.comment else thread
        return f"{self.host}/{self.repo}#{self.number}{thread}"

    @property
    def whole(self) -> bool:
        return not (self.inline or self.comment)


def parse(typed: str) -> Target | None:
    # Chat programs put links in angle brackets, and a sentence may end right after one.
    text = typed.strip().lower().lstrip("<").rstrip(">.,")
    found = _LINK.fullmatch(text) or _SHORT.fullmatch(text)
    if not found:
        return None
    fragment = found["fragment"] or ""
    inline = _INLINE.fullmatch(fragment)
    # A pull request's conversation has no threads, so a link into it means the whole of it.
    on_pull = found.groupdict().get("kind", "").startswith("pull")
    comment = None if on_pull else _COMMENT.fullmatch(fragment)
    return Target(
        found["host"] or DOT_COM,
        found["repo"],
        int(found["number"]),
        int(inline[1]) if inline else 0,
        int(comment[1]) if comment else 0,
    )


def parse_topic(topic: str) -> Target:
    found = parse(topic)
    if found is None:
        raise ValueError(f"{topic} is not a GitHub topic")
    return found


def commit_name(host: str, repo: str, sha: str) -> str:
    """The name to hint at for every pull request whose head is this commit."""
    return f"{host}/{repo}@{sha}"


def needs_checkout(typed: str) -> bool:
    """Whether it is `#12` or nothing, which only a git checkout gives a meaning."""
    return bool(_IN_CHECKOUT.fullmatch(typed))


def parse_remote(url: str) -> tuple[str, str] | None:
    """The host and repository of a git remote."""
    found = _REMOTE.fullmatch(url.strip().lower())
    if not found:
        return None
    web = (found["scheme"] or "").startswith("http")
    host = found["host"] if web else found["host"].partition(":")[0]
    return DOT_COM if host == f"ssh.{DOT_COM}" else host, found["repo"]
