"""Parses a search, as typed or as a link, and a branch. Everything here is pure."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from urllib.parse import parse_qs, unquote

from zero_github.settings import DOT_COM
from zero_hub.api import InvalidInput

QUALIFIERS = frozenset(
    """archived assignee author base closed commenter comments created draft has head in
    interactions involves is label language linked mentions merged milestone no org parent-issue
    project reactions reason repo review review-requested reviewed-by sort state status team
    team-review-requested type updated user user-review-requested""".split()
)
_HOST = r"(?:www\.)?(?P<host>[a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d{1,5})?)"
_REPO = r"(?P<repo>[a-z0-9][\w-]*/(?!\.\.?(?![\w.-]))[\w.-]+)"
_FLAGS = re.ASCII | re.IGNORECASE
_PLACE = re.compile(rf"(?:https?://)?(?:{_HOST}/?)?(?:(?<![\w.-]){_REPO}/?)?", _FLAGS)
_BRANCH = re.compile(
    rf"(?:https?://)?(?:{_HOST}/)?{_REPO}(?:@|(?(host)/(?:tree|commits)/|@))"
    r"(?P<branch>[^\s~^:?*\[\\]+?)/?",
    _FLAGS,
)
_LINK = re.compile(
    rf"(?:https?://)?{_HOST}/(?:{_REPO}/)??(?P<page>issues|pulls|search|labels)"
    r"(?:/(?P<view>[^/?#]*[^/?#\d][^/?#]*))?/?(?:\?(?P<query>[^#]*))?(?:#.*)?",
    _FLAGS,
)
_TERM = re.compile(r'[()]|(?:"[^"]*"?|[^\s"()])+')
_QUALIFIED = re.compile(r"(-?)([a-z-]+):(.+)", _FLAGS)
_VIEWS = {"assigned": "assignee", "mentioned": "mentions", "review-requested": "review-requested"}
_SPELLINGS = {
    "state:open": "is:open",
    "state:closed": "is:closed",
    "type:pr": "is:pr",
    "type:issue": "is:issue",
    "is:pull-request": "is:pr",
}
_BY_COMMENTS = ("commenter", "comments", "involves", "reviewed-by", "team")
_STATES = ("is:open", "is:closed", "is:merged", "is:unmerged")
_OPERATORS = ("AND", "OR", "NOT", "(", ")")


@dataclass(frozen=True, slots=True)
class BranchTarget:
    host: str
    repo: str
    branch: str

    @property
    def topic(self) -> str:
        return f"{self.host}/{self.repo}@{self.branch}"

    def checked_topic(self) -> str:
        if re.fullmatch("[0-9a-f]{40}", self.branch):
            raise InvalidInput(f"{self.branch} is a commit.", "Name a branch, like acme/app@main.")
        return self.topic


@dataclass(frozen=True, slots=True)
class SearchTarget:
    host: str
    repo: str
    """Empty if it is not of one repository."""
    terms: tuple[str, ...]

    @property
    def topic(self) -> str:
        return " ".join([f"{self.host}/{self.repo}".rstrip("/"), *self.terms])

    @property
    def has_operators(self) -> bool:
        return any(term in _OPERATORS for term in self.terms)

    @property
    def looks_at_comments(self) -> bool:
        """Whether a comment, which anyone may write, can make an item match."""
        words = any(t not in _OPERATORS and not _QUALIFIED.fullmatch(t) for t in self.terms)
        places = [place for each in self.values("in") for place in each] or ["comments"]
        return (words and "comments" in places) or any(map(self.values, _BY_COMMENTS))

    def checked_topic(self) -> str:
        """GitHub would take an unknown qualifier for a word, and quietly find nothing."""
        for found in filter(None, map(_QUALIFIED.fullmatch, self.terms)):
            if found[2] not in QUALIFIERS:
                near = get_close_matches(found[2], QUALIFIERS, 1)
                raise InvalidInput(
                    f"GitHub's search has no qualifier `{found[2]}:`.",
                    f"Did you mean `{near[0]}:`?" if near else "Put it in quotes to search for it.",
                )
            if found[2] in ("reactions", "interactions"):
                raise InvalidInput(
                    f"With `{found[2]}:`, any stranger's reaction could make an item match.",
                    "Search by a label or an assignee.",
                )
        if self.topic.count('"') % 2:
            raise InvalidInput("The search has a quote that is not closed.", "Close it.")
        return self.topic

    def values(self, qualifier: str) -> list[tuple[str, ...]]:
        """For each use of a qualifier, the values of which any will do."""
        given = (t.partition(":")[2] for t in self.terms if t.startswith(f"{qualifier}:"))
        return [tuple(v.strip('"') for v in re.findall(r'"[^"]*"|[^,]+', each)) for each in given]


def parse_list(typed: str) -> SearchTarget | BranchTarget | None:
    text = typed.strip()
    text = text[1:-1] if text.startswith("<") and text.endswith(">") else text
    return _typed("mentions:@me" if text == "github:@me" else text) or _link(text) or _branch(text)


def _branch(text: str) -> BranchTarget | None:
    if not (found := _BRANCH.fullmatch(text)) or ".." in unquote(found["branch"]):
        return None
    branch = found["branch"] if f"{found['repo']}@" in text else unquote(found["branch"])
    return BranchTarget((found["host"] or DOT_COM).lower(), found["repo"].lower(), branch)


def _typed(text: str) -> SearchTarget | None:
    first, *rest = text.split(maxsplit=1) or [""]
    place = _PLACE.fullmatch(first)
    host, repo = (place["host"], place["repo"]) if place else (None, None)
    terms = _TERM.findall("".join(rest) if host or repo else text)
    names = [each[2].lower() for each in map(_QUALIFIED.fullmatch, terms) if each]
    elsewhere = not place and re.match(rf"(?:https?://)?{_HOST}/", first, _FLAGS)  # as on GitLab
    if elsewhere or not names or not (host or repo or names[0] in QUALIFIERS):
        return None
    return _search(host or DOT_COM, repo or "", terms)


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
    return _search(found["host"], found["repo"] or "", _TERM.findall(words))


def _search(host: str, repo: str, given: list[str]) -> SearchTarget:
    """Every spelling of a search gives the same terms. Unless it names a state, it is `is:open`."""
    terms = [t if t in _OPERATORS else re.sub(r'"([\w.-]+)"', r"\1", t.lower()) for t in given]
    terms = [_SPELLINGS.get(term, term) for term in terms if not term.startswith("sort:")]
    plain = not any(term in _OPERATORS for term in terms)
    if not any(term.lstrip("-") in _STATES for term in terms):
        terms = [*terms, "is:open"] if plain else ["(", *terms, ")", "is:open"]
    scopes = [term for term in terms if term.startswith(("repo:", "org:", "user:"))]
    named = re.fullmatch(f"repo:{_REPO}", " ".join(scopes), _FLAGS)
    if plain and named and repo.lower() in ("", named["repo"]):
        repo, terms = named["repo"], [term for term in terms if term not in scopes]
    return SearchTarget(host.lower(), repo.lower(), tuple(sorted(set(terms)) if plain else terms))
