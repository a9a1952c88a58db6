"""Parses a search, as typed or as a link, and a branch. Everything here is pure."""

import re
from urllib.parse import parse_qs, unquote

from zero_github.settings import GitHubSettings
from zero_github.targets.parse import LINKS
from zero_hub.api.forges import BranchTarget, SearchTarget, new_search

_HOST = r"(?:www\.)?(?P<host>[a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d{1,5})?)"
_REPO = r"(?P<repo>[a-z0-9][\w-]*/(?!\.\.?(?![\w.-]))[\w.-]+)"
_LINK = re.compile(
    rf"(?:https?://)?{_HOST}/(?:{_REPO}/)??(?P<page>issues|pulls|search|labels)"
    r"(?:/(?P<view>[^/?#]*[^/?#\d][^/?#]*))?/?(?:\?(?P<query>[^#]*))?(?:#.*)?",
    re.ASCII | re.IGNORECASE,
)
_VIEWS = {"assigned": "assignee", "mentioned": "mentions", "review-requested": "review-requested"}


def parse_list(typed: str) -> SearchTarget | BranchTarget | None:
    """Its host may be one that the settings lack."""
    return LINKS.listing(typed, GitHubSettings()) or _link(typed.strip().strip("<>"))


def _link(text: str) -> SearchTarget | None:
    if not (found := _LINK.fullmatch(text)):
        return None
    query = {name: values[0] for name, values in parse_qs(found["query"] or "").items()}
    page, view, words = found["page"].lower(), unquote(found["view"] or ""), query.get("q", "")
    if page == "labels" and view and found["repo"]:
        words += f' label:"{view}"'
    elif page == "search" and words:
        kind = query.get("type", "issues").lower()
        if kind not in ("issues", "pullrequests"):
            return None
        page = "pulls" if kind == "pullrequests" else "issues"
    elif page in ("labels", "search") or (view and view not in _VIEWS):
        return None
    elif view or not (words or found["repo"]):
        words += f" {_VIEWS.get(view, 'author')}:@me"
    if page != "labels" and not re.search(r"\b(?:is|type):(?:pr|issue|pull-request)\b", words):
        words += " is:pr" if page == "pulls" else " is:issue"
    return new_search(found["host"], found["repo"] or "", words)
