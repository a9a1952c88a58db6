"""An issue as Linear gives it, and which of its authors are trusted."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Generic, TypeVar

import msgspec

from zero_hub.api import Context, InvalidInput, TryLater, one_line
from zero_linear.graphql import ISSUE, execute

T = TypeVar("T")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Linear charges for the size of a page that is asked for, and most polls find nothing.
_POLL_PAGE = 10
_FULL_PAGE = 100


class _Object(msgspec.Struct, frozen=True, rename="camel"):
    pass


class NamedNode(_Object, frozen=True):
    name: str


class LinearUser(NamedNode, frozen=True):
    guest: bool
    is_me: bool


class BotActor(_Object, frozen=True):
    name: str | None
    user_display_name: str | None


class Organization(NamedNode, frozen=True):
    id: str
    url_key: str


class PageInfo(_Object, frozen=True):
    has_next_page: bool = False
    end_cursor: str | None = None


class NodePage(_Object, Generic[T], frozen=True):
    nodes: tuple[T, ...] = ()
    page_info: PageInfo = PageInfo()


@dataclass(frozen=True)
class LinearAuthor:
    name: str
    trusted: bool
    own: bool = False


def author_of(
    user: LinearUser | None, outsider: NamedNode | None, bot: BotActor | None
) -> LinearAuthor:
    """Members and the workspace's own bots are trusted. Anyone a bot posts for is not."""
    if outside := outsider.name if outsider else bot and bot.user_display_name:
        return LinearAuthor(f"{one_line(outside, 60)} (outside Linear)", False)
    if user:
        trusted = user.is_me or not user.guest
        name = one_line(user.name, 60)
        return LinearAuthor(name if trusted else f"{name} (guest)", trusted, user.is_me)
    name = one_line(bot.name or "A bot", 60) if bot else "Someone"
    return LinearAuthor(name, trusted=bot is not None)


class LinearComment(_Object, frozen=True):
    id: str
    parent_id: str | None
    url: str
    body: str
    quoted_text: str | None
    created_at: datetime
    edited_at: datetime | None
    updated_at: datetime
    """This also moves with what is no edit, such as a reaction."""
    user: LinearUser | None
    external_user: NamedNode | None
    bot_actor: BotActor | None

    @property
    def author(self) -> LinearAuthor:
        return author_of(self.user, self.external_user, self.bot_actor)

    @property
    def key(self) -> str:
        return f"{self.id}/{self.edited_at.timestamp()}" if self.edited_at else self.id

    @property
    def thread(self) -> str:
        return self.parent_id or self.id

    @property
    def text(self) -> str:
        about = f'On "{one_line(self.quoted_text)}":\n' if self.quoted_text else ""
        return about + self.body


class RelatedIssue(_Object, frozen=True):
    identifier: str
    state: NamedNode | None = None


class LinkedUrl(_Object, frozen=True):
    url: str


class LinearIssue(_Object, frozen=True):
    id: str
    identifier: str
    title: str
    url: str
    description: str | None
    archived_at: datetime | None
    trashed: bool | None
    state: NamedNode
    assignee: NamedNode | None
    creator: LinearUser | None
    external_user_creator: NamedNode | None
    asks_external_user_requester: NamedNode | None
    bot_actor: BotActor | None
    comments: NodePage[LinearComment]
    priority_label: str = ""
    branch_name: str = ""
    due_date: str | None = None
    team: NamedNode | None = None
    project: NamedNode | None = None
    parent: RelatedIssue | None = None
    labels: NodePage[NamedNode] = NodePage()
    children: NodePage[RelatedIssue] = NodePage()
    attachments: NodePage[LinkedUrl] = NodePage()

    @property
    def author(self) -> LinearAuthor:
        outsider = self.external_user_creator or self.asks_external_user_requester
        return author_of(self.creator, outsider, self.bot_actor)

    @property
    def link(self) -> str:
        """Its URL without the last part, which is made from the title."""
        return self.url.partition("/issue/")[0] + f"/issue/{self.identifier}"

    @property
    def ending(self) -> str:
        return "deleted" if self.trashed else "archived" if self.archived_at else ""


class _Data(_Object, frozen=True):
    organization: Organization
    issue: LinearIssue


async def fetch(
    key: str, ctx: Context, since: datetime, *workspaces: str, in_full: bool = False
) -> LinearIssue:
    """An issue with its comments that changed after `since`, oldest first.

    Two workspaces may each have an ENG-1, so the key's has to be each of those named.
    """
    comments: dict[str, LinearComment] = {}
    after = None
    while True:
        first = _FULL_PAGE if after or in_full else _POLL_PAGE
        asked = {"id": key, "since": since.isoformat(), "first": first, "after": after}
        try:
            answer = msgspec.convert(await execute(ISSUE, asked | {"all": in_full}, ctx), _Data)
        except msgspec.ValidationError as error:
            raise TryLater(f"Linear's answer cannot be read: {error}.") from None
        for named in filter(None, workspaces):
            _check_workspace(named, answer.organization)
        page = answer.issue.comments
        comments |= {comment.id: comment for comment in page.nodes}
        if not (after := page.page_info.has_next_page and page.page_info.end_cursor):
            ordered = tuple(sorted(comments.values(), key=lambda comment: comment.created_at))
            return msgspec.structs.replace(answer.issue, comments=NodePage(ordered))


def _check_workspace(named: str, ours: Organization) -> None:
    if named.casefold() not in map(str.casefold, (ours.id, ours.url_key, ours.name)):
        raise InvalidInput(
            f"The Linear key is for the workspace {ours.url_key}, not {one_line(named, 60)}.",
            "Store that workspace's key with `zero auth linear`.",
        )
