"""The plain reads and writes that a forge's plugin implements. `ForgeSource` does the rest."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar

from zero_hub.api.errors import InvalidInput
from zero_hub.api.forges.attribution.dialect import ForgeDialect
from zero_hub.api.forges.client import ForgeClient
from zero_hub.api.forges.comments import ForgeComment, ReviewThread
from zero_hub.api.forges.lists.items import ItemAction, TextVersion
from zero_hub.api.forges.snapshot import (
    CheckSnapshot,
    CommitSnapshot,
    ItemSnapshot,
    MergeSnapshot,
    PushSnapshot,
)
from zero_hub.api.forges.targets.items import ItemTarget
from zero_hub.api.forges.targets.links import ForgeLinks
from zero_hub.api.forges.targets.lists import SearchTarget
from zero_hub.api.sources import MergeResult
from zero_hub.api.webhooks import WebhookRequest

Snapshot = TypeVar("Snapshot", bound=ItemSnapshot)


@dataclass(frozen=True, slots=True)
class ForgeConversation:
    """All that has been said on a pull request or an issue. What it lacks counts as deleted."""

    comments: Sequence[ForgeComment] = ()
    """Comments, reviews and comments on the diff, oldest first, without drafts."""
    threads: Sequence[ReviewThread] = ()
    dismissals: Mapping[int, tuple[str, str]] = field(default_factory=dict)
    """Who dismissed a review and why, by its id, where that is known."""


@dataclass(frozen=True, slots=True)
class ItemChange:
    """A pull request or an issue that changed lately."""

    node: str
    """As in its `ItemSnapshot`."""
    updated: float
    stamp: str = ""
    """What else the list shows of a change, such as the number of comments."""


@dataclass(frozen=True, slots=True)
class BranchPull:
    """A pull request from a given branch."""

    number: int
    is_open: bool
    created: float


@dataclass(frozen=True, slots=True)
class SearchMatch:
    """One result of a search."""

    node: str
    """As in its `ItemSnapshot`."""
    target: ItemTarget
    stamp: str
    """Changes with a new comment."""


@dataclass(frozen=True, slots=True)
class ItemHistory:
    """Who made an item match a search, and what it said then. See `ListedItem`."""

    actions: Sequence[ItemAction] = ()
    """Labels, assignments, requests for review and reopenings. The driver adds the comments."""
    titles: Sequence[TextVersion] = ()
    bodies: Sequence[TextVersion] = ()


@dataclass(frozen=True, slots=True)
class PostedComment:
    """A comment that has just been posted, as `Forge.conversation` will show it."""

    anchor: str
    url: str


@dataclass(frozen=True, slots=True)
class WebhookHint:
    """What a webhook's delivery is about."""

    link: str
    """Any link on the host, such as the repository's."""
    repo: str
    items: Sequence[str] = ()
    """Such as `#12` or `!12`."""
    commit: str = ""
    """The commit of a check."""
    branch: str = ""
    """The branch that was pushed to."""


class Forge(ABC, Generic[Snapshot]):
    """One host of a forge. Each method reads or writes one thing, and remembers nothing.

    `Snapshot` is `ItemSnapshot`, or a subclass with more fields for the plugin's other methods.
    A `repo` is its whole path in lower case, such as `group/team/app`. Let the errors of `api`
    pass: the driver knows what each means.
    """

    title: ClassVar[str]
    """The forge's name in messages, such as `Gitea`."""
    links: ClassVar[ForgeLinks]
    """How its links and searches look."""
    dialect: ClassVar[ForgeDialect]
    """How its CLI, API and MCP tools look in a task's calls."""
    client: ClassVar[type[ForgeClient]] = ForgeClient
    """The class of `api`."""
    requests_a_minute: float = 240
    """What the hub may spend on this host while nothing changes."""
    lag_seconds: ClassVar[float] = 3
    """For how long after one change `changes` may hide the next. The item is reread meanwhile."""
    conflict_seconds: ClassVar[float] = 0
    """How long `ItemSnapshot.conflicts` must stay true to be believed."""
    longest_comment: ClassVar[int] = 1_000_000
    """In characters."""

    def __init__(self, api: ForgeClient) -> None:
        self.api = api

    def allowance(self) -> float:
        """`requests_a_minute`, and at most a quarter of a limit that the host announces."""
        return min(self.requests_a_minute, (self.api.limit_a_minute or math.inf) / 4)

    @abstractmethod
    async def item(self, target: ItemTarget) -> Snapshot:
        """A pull request or an issue, under its present name. The driver sets `trusted`."""

    @abstractmethod
    async def conversation(self, item: Snapshot) -> ForgeConversation:
        """Its comments, reviews and threads. Raise if any part of them cannot be read."""

    async def threads(self, item: Snapshot) -> Sequence[ReviewThread]:
        """Only its threads. Override it if that takes fewer requests."""
        return (await self.conversation(item)).threads

    async def comment(self, target: ItemTarget) -> ForgeComment | None:
        """The item's comment that has the target's anchor. Override it likewise."""
        comments = (await self.conversation(await self.item(target))).comments
        return next((each for each in comments if each.anchor == target.anchor), None)

    @abstractmethod
    async def checks(self, repo: str, commit: str) -> Sequence[CheckSnapshot]:
        """All of a commit's checks, each in its latest attempt."""

    async def head_checks(self, item: Snapshot) -> Sequence[CheckSnapshot]:
        """The checks of a pull request. Between whole reads, `item` is that of the last one."""
        return await self.checks(item.repo, item.head)

    async def job_log(self, repo: str, check: CheckSnapshot) -> str:
        """The cause of a failed check, as `read_log` gives it. Empty if it has no log."""
        return ""

    @abstractmethod
    async def merge_facts(
        self, item: Snapshot, conversation: ForgeConversation, checks: Sequence[CheckSnapshot]
    ) -> MergeSnapshot:
        """What decides whether an open pull request may be merged, given what was just read."""

    @abstractmethod
    async def compare(self, repo: str, before: str, after: str) -> PushSnapshot:
        """How a new head differs from the last."""

    @abstractmethod
    async def commits(self, repo: str, ref: str, count: int) -> Sequence[CommitSnapshot]:
        """The last `count` commits of a branch or a commit, newest first."""

    async def stamps(self, targets: Sequence[ItemTarget]) -> Mapping[ItemTarget, str]:
        """The `ItemSnapshot.stamp` of many items, where a few requests can give them all.

        A stamp must move with the item, its conversation, its conflicts and the state of its checks
        as a whole. For an item that is left out, `changes` is asked.
        """
        return {}

    @abstractmethod
    async def changes(self, repo: str, since: float) -> Sequence[ItemChange]:
        """The pull requests and issues that changed at or after `since`, on the forge's clock.

        It is asked on every poll. Checks, edits and conflicts need not show in it.
        """

    @abstractmethod
    async def branch_pulls(self, repo: str, head_repo: str, branch: str) -> Sequence[BranchPull]:
        """The pull requests into `repo` from a branch of `head_repo`, closed ones too."""

    @abstractmethod
    async def is_private(self, repo: str) -> bool:
        """Whether only people who were let in can write there, so that all are trusted."""

    @abstractmethod
    async def is_member(self, repo: str, login: str) -> bool:
        """Whether the forge shows that someone has a role there. Answers are kept for an hour."""

    @abstractmethod
    async def search(self, target: SearchTarget) -> Sequence[SearchMatch]:
        """All that matches, oldest first. `@me` has been replaced by the token's login.

        Raise `InvalidInput` for a search that the forge cannot make.
        """

    @abstractmethod
    async def history(self, item: Snapshot) -> ItemHistory:
        """What was done to an item that a search has found."""

    @abstractmethod
    async def labels(self, repo: str) -> Sequence[str]:
        """The names of the labels that a repository can use."""

    async def search_of_link(self, path: str, query: Mapping[str, list[str]]) -> str | None:
        """The search that a pasted link to a list shows, such as `acme/app is:pr label:bug`.

        `path` has no host, no sub-path and no slash at either end. None if it is no list.
        """
        return None

    @abstractmethod
    async def post(self, item: Snapshot, text: str, root: int) -> PostedComment:
        """Post in the thread whose first comment has the id `root`, or with 0 in no thread."""

    async def resolve(self, item: Snapshot, thread: ReviewThread) -> None:
        """Mark a thread as resolved. Raise `NotSupported` if this server cannot."""
        raise NotSupported(f"{self.title} cannot resolve a thread through its API.")

    @abstractmethod
    async def merge(self, item: Snapshot) -> MergeResult:
        """Merge `item.head` and no later commit. The driver has found that the rules are met."""

    @staticmethod
    @abstractmethod
    def is_signed(request: WebhookRequest, secret: str) -> bool:
        """Whether a webhook's delivery proves that its sender has the secret."""

    @staticmethod
    @abstractmethod
    def webhook_hint(payload: bytes) -> WebhookHint | None:
        """What a delivery's JSON is about, if anything. `msgspec.DecodeError` refuses it."""


class NotSupported(InvalidInput):
    """The forge, or this version of it, does not offer what was asked for."""
