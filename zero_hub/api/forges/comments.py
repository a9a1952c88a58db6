"""Comments, reviews and threads as a forge's plugin reads them, and what is remembered of them."""

import re
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from zero_hub.api.forges.cursor import SeenReview, digest
from zero_hub.api.forges.markup import code_in


@dataclass(frozen=True, slots=True)
class AuthorTrust:
    """What the plugin has found out about an author."""

    trusted: bool
    ours: bool
    """Whether it is the token's own user."""


@dataclass(frozen=True, slots=True)
class DiffPlace:
    """Where on the diff a comment is."""

    path: str
    """Empty for a thread that is on no file, as on a merge request's overview."""
    line: int | None = None
    """The last line that it is about. None for a comment on the whole file."""
    start: int | None = None
    """The first line of a range."""
    removed: bool = False
    """Whether `line` is on the old side of the diff."""
    start_removed: bool = False
    """The same for `start`."""
    outdated: bool = False
    """Whether the code has changed since. The lines are then those of the comment's commit."""
    hunk: str = ""
    """The diff, down to `line`."""


@dataclass(frozen=True, slots=True)
class ForgeComment:
    """A comment in the conversation, a comment on the diff, a review, or the description."""

    kind: Literal["comment", "inline", "review", "description"]
    id: int
    anchor: str
    """What follows `#` in its link. It is the key of its event."""
    url: str
    author: str
    text: str
    """As `visible` gives it."""
    at: float = 0
    """When it was last written to, or for a review, submitted."""
    bot: bool = False
    commit: str = ""
    """The commit that was the head when it was written, if the forge says."""
    place: DiffPlace | None = None
    root: int = 0
    """On the diff, the id of its thread's first comment, which may be itself."""
    state: str = ""
    """A review's: `APPROVED`, `CHANGES_REQUESTED`, `COMMENTED`, `DISMISSED` or `PENDING`."""
    created: float = 0
    """When it was first written. Give it if others than its author can move `at`."""

    @property
    def is_reply(self) -> bool:
        """Whether it is in a thread that another comment began."""
        return self.root not in (0, self.id)

    @property
    def mark(self) -> str:
        """A digest for detecting edits. Times would not do: submitting a review changes them."""
        code = code_in(self.text)
        return digest(self.text) + (digest("\0".join(code).encode().hex()) if code else "")

    def has_mark(self, mark: str | None) -> bool:
        """Whether its text is as it was. Version 0.1.0 stored only a mark's first part."""
        return mark in (digest(self.text), self.mark)


@dataclass(frozen=True, slots=True)
class ReviewThread:
    """A thread on the diff, which can be resolved."""

    id: str
    resolved: bool
    place: DiffPlace
    by: str
    """Who resolved it."""
    root: int
    """The id of its first comment."""
    url: str
    by_bot: bool = False


class SeenConversation(Struct, kw_only=True, omit_defaults=True):
    """What is remembered of the comments and reviews. A forge's cursor inherits these fields."""

    comments: dict[int, str] = {}
    """Each one's mark, by id. Ids and times cannot be a cursor: a draft has old ones."""
    inline: dict[int, str] = {}
    reviews: dict[int, SeenReview] = {}
    threads: dict[str, int] | None = None
    """How often each thread was resolved or reopened, so odd is resolved. None until first read."""
    hunks_told: set[int] = set()
    """The threads whose hunk has gone out, by their first comment."""
    approvals: dict[int, str] = {}
    """The commit of each approval that was for the head when last seen, by the review's id."""
    bots_wrote: float = 0
    """When a bot last wrote something that waits for the bots to be quiet. 0 if nothing waits."""


def is_reply_to(text: str, anchor: str, author: str, original: str) -> bool:
    """Whether a comment in a flat conversation links another, quotes it or mentions its author."""
    mention = rf"|(?<![\w/])@{re.escape(author)}(?![\w-])" if author else ""
    if re.search(rf"{re.escape(anchor)}(?!\d){mention}", text, re.I):
        return True
    said = " ".join(original.split())
    quotes = (" ".join(line.split()) for line in re.findall(r"^ {0,3}>(?! *>)(.*)", text, re.M))
    return any(quote and quote in said and (len(quote) >= 10 or quote == said) for quote in quotes)
