"""The targets that list things: a search, and a branch. Everything here is pure."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from zero_hub.api.errors import InvalidInput

TERM = re.compile(r'[()]|(?:"[^"]*"?|[^\s"()])+')
QUALIFIED = re.compile(r"(-?)([a-z-]+):(.+)", re.ASCII | re.IGNORECASE)
_SPELLINGS = {
    "state:open": "is:open",
    "state:closed": "is:closed",
    "type:pr": "is:pr",
    "type:issue": "is:issue",
    "is:pull-request": "is:pr",
    "is:mr": "is:pr",
}
_BY_COMMENTS = ("commenter", "comments", "involves", "reviewed-by", "team")
_STATES = ("is:open", "is:closed", "is:merged", "is:unmerged")
_OPERATORS = ("AND", "OR", "NOT", "(", ")")


@dataclass(frozen=True, slots=True)
class BranchTarget:
    """A branch whose checks may turn red."""

    host: str
    repo: str
    branch: str

    @property
    def topic(self) -> str:
        """Such as `git.example.com/acme/app@main`."""
        return f"{self.host}/{self.repo}@{self.branch}"

    def check(self, forge: str, qualifiers: Collection[str]) -> None:
        """Raise `InvalidInput` if it names a commit."""
        if re.fullmatch("[0-9a-f]{40}", self.branch):
            raise InvalidInput(f"{self.branch} is a commit.", "Name a branch, like acme/app@main.")


@dataclass(frozen=True, slots=True)
class SearchTarget:
    """A search for pull requests and issues."""

    host: str
    repo: str
    """Empty if it is not of one repository."""
    terms: tuple[str, ...]
    """In lower case, such as `is:open` and `label:"good first issue"`. One names a state."""

    @property
    def topic(self) -> str:
        """Such as `git.example.com/acme/app is:open label:agent`."""
        return " ".join([f"{self.host}/{self.repo}".rstrip("/"), *self.terms])

    @property
    def has_operators(self) -> bool:
        """Whether it has `AND`, `OR`, `NOT` or brackets."""
        return any(term in _OPERATORS for term in self.terms)

    @property
    def words(self) -> list[str]:
        """The terms that are searched for in the text."""
        return [t for t in self.terms if t not in _OPERATORS and not QUALIFIED.fullmatch(t)]

    @property
    def looks_at_comments(self) -> bool:
        """Whether a comment, which anyone may write, can make an item match."""
        places = [place for each in self.values("in") for place in each] or ["comments"]
        return bool(self.words and "comments" in places) or any(map(self.values, _BY_COMMENTS))

    def values(self, qualifier: str) -> list[tuple[str, ...]]:
        """For each use of a qualifier, such as `-label`, the values of which any will do."""
        given = (t.partition(":")[2] for t in self.terms if t.startswith(f"{qualifier}:"))
        return [tuple(v.strip('"') for v in re.findall(r'"[^"]*"|[^,]+', each)) for each in given]

    def allows(self, qualifier: str, found: Iterable[str]) -> bool:
        """Whether an item with these values, such as its labels, meets each use of a qualifier."""
        has = {value.lower() for value in found}
        barred = any(has.intersection(any_of) for any_of in self.values(f"-{qualifier}"))
        return not barred and all(has.intersection(any_of) for any_of in self.values(qualifier))

    def missing_labels(self, labels: Iterable[str]) -> str:
        """A sentence for each label that it names and that its repository lacks."""
        there = {name.lower() for name in labels}
        missing = (name for each in self.values("label") for name in each if name not in there)
        return " ".join(f"{self.repo} has no label `{name}`." for name in missing)

    def check(self, forge: str, qualifiers: Collection[str]) -> None:
        """Raise `InvalidInput` for what a forge would take for a word, and quietly not find."""
        for found in filter(None, map(QUALIFIED.fullmatch, self.terms)):
            if found[2] not in qualifiers:
                near = get_close_matches(found[2], qualifiers, 1)
                raise InvalidInput(
                    f"{forge}'s search has no qualifier `{found[2]}:`.",
                    f"Did you mean `{near[0]}:`?" if near else "Put it in quotes to search for it.",
                )
            if found[2] in ("reactions", "interactions"):
                raise InvalidInput(
                    f"With `{found[2]}:`, any stranger's reaction could make an item match.",
                    "Search by a label or an assignee.",
                )
        if self.topic.count('"') % 2:
            raise InvalidInput("The search has a quote that is not closed.", "Close it.")


def new_search(host: str, repo: str, words: str) -> SearchTarget:
    """Every spelling of a search gives the same terms. Unless it names a state, it is `is:open`."""
    given = TERM.findall(words)
    terms = [t if t in _OPERATORS else re.sub(r'"([\w.-]+)"', r"\1", t.lower()) for t in given]
    terms = [_SPELLINGS.get(term, term) for term in terms if not term.startswith("sort:")]
    plain = not any(term in _OPERATORS for term in terms)
    if not any(term.lstrip("-") in _STATES for term in terms):
        terms = [*terms, "is:open"] if plain else ["(", *terms, ")", "is:open"]
    scopes = [term for term in terms if term.startswith(("repo:", "org:", "user:"))]
    named = re.fullmatch(r"repo:([\w-]+(?:/(?!\.\.?(?![\w.-]))[\w.-]+)+)", " ".join(scopes), re.A)
    if plain and named and repo.lower() in ("", named[1]):
        repo, terms = named[1], [term for term in terms if term not in scopes]
    return SearchTarget(host.lower(), repo.lower(), tuple(sorted(set(terms)) if plain else terms))
