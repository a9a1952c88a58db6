"""Reads a topic's comments and reviews. Each moves the cursor only once it has been read whole."""

import contextlib
import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from msgspec.structs import replace

from zero_github.client import models
from zero_github.client.api import E, PagedList
from zero_github.client.graphql import THREADS
from zero_github.client.hosts import GitHubHost
from zero_github.cursor import GitHubCursor
from zero_github.snapshots.comments import comment_key, description_of, from_rest
from zero_github.targets.parse import comment_id, inline_id
from zero_github.trust import may_be_stranger
from zero_hub.api import Event, ZeroError
from zero_hub.api.forges import (
    DELETED,
    ApiRefusal,
    AuthorTrust,
    ConversationUpdate,
    EventChanges,
    ForgeComment,
    ItemTarget,
    ReviewThread,
    dismissal_event,
    is_reply_to,
    thumbs_up_event,
    visible,
)

EDITOR = """query Editor($id: ID!) { node(id: $id) {
  ... on Comment { editor { __typename login } } } }"""
_LISTS = ("comments", "reviews", "inline")


@dataclass
class CommentReader:
    host: GitHubHost
    target: ItemTarget
    cursor: GitHubCursor
    now: float
    first: bool
    """The first read only records what exists, and makes no events but the open ones."""
    _on_diff: list[ForgeComment] = field(default_factory=list)
    """The reviews and inline comments that this read was sent."""
    _threads: list[ReviewThread] | None = None
    _by_author: dict[str, models.AuthoredText] = field(default_factory=dict)

    def __post_init__(self) -> None:
        cursor = self.cursor
        if self.first:
            cursor.started = self.now
        if not cursor.texts_kept:
            cursor.pages |= {name: [] for name in _LISTS if name in cursor.pages}
            cursor.texts_kept = True

    @cached_property
    def conversation(self) -> ConversationUpdate:
        cursor = self.cursor
        old_text = partial(self.host.texts.get, cursor.item.node)
        muted = self.host.trust.muted
        return ConversationUpdate(cursor, cursor.item, cursor.serial, self.now, old_text, muted)

    async def comments(self) -> EventChanges:
        cursor = self.cursor
        known = cursor.pages.get("comments", ())
        path = self._path("issues", "comments")
        listing = await self.host.api.pages(path, list[models.RestComment], known)
        comments = self._typed(listing.sent)
        changed = [] if self.first else self.conversation.changed(comments)
        if comment_id(self.target) and changed:
            changed = await self._in_thread(changed, comment_id(self.target))
        trust = await self._trust(changed, ())
        gone = await self._deleted(listing, cursor.comments, inline=False)
        events = self.conversation.events(changed, (), trust)
        self._record(comments)
        cursor.pages["comments"] = listing.pages
        return EventChanges(events, self.conversation.deleted(gone, inline=False))

    async def reviews(self) -> EventChanges:
        """Reviews, then inline comments, as one part: a review must arrive with its comments."""
        cursor, api, known = self.cursor, self.host.api, self.cursor.pages
        listed = await api.pages(
            self._path("pulls", "reviews"), list[models.RestReview], known.get("reviews", ())
        )
        path = self._path("pulls", "comments")
        inline = await api.pages(path, list[models.InlineComment], known.get("inline", ()))
        ready, drafts, unmatched = self._submitted(inline.sent, listed.sent)
        reviews, comments = self._typed(listed.sent), self._typed(ready)
        wanted = [*reviews, *comments] if self.target.whole else comments
        changed = [] if self.first else self.conversation.changed(wanted)
        if early := await self._ahead_of_the_item(changed):
            cursor.unmatched = early  # The next read finds the push, and then tells of these.
            return EventChanges()
        others = comments
        if inline.unchanged and any(each.is_reply for each in changed):
            # What it answers may be on a page that has not changed.
            everything = (await api.pages(path, list[models.InlineComment])).sent
            others = self._typed(self._submitted(everything, listed.sent)[0])
        trust = await self._trust(changed, others)
        dismissals = [] if self.first else await self._dismissals(wanted)
        gone = await self._deleted(inline, cursor.inline, inline=True)
        events = self.conversation.events(changed, others, trust) + dismissals
        self._record([*reviews, *comments])
        self._on_diff, cursor.unmatched = wanted, unmatched
        cursor.pages["reviews"] = listed.pages
        # Without ETags, the comments that were skipped are fetched again.
        cursor.pages["inline"] = [] if drafts or unmatched else inline.pages
        return EventChanges(events, self.conversation.deleted(gone, inline=True))

    async def threads(self) -> list[Event]:
        cursor = self.cursor
        if not cursor.inline and "reviews" in cursor.pages:
            cursor.threads = cursor.threads or {}
        elif self.host.graphql.is_available(THREADS):
            with contextlib.suppress(ZeroError):  # the slow query asks for another try
                self._threads = await self.host.graphql.threads(cursor.item.node)
                return self.conversation.thread_events(self._threads, inline_id(self.target))
        return []

    async def thumbs_up(self) -> list[Event]:
        """Bots' 👍 on the pull request. Only the slow query gives a sign of one."""
        cursor, api = self.cursor, self.host.api
        if self.first or not api.token:
            return []
        path, known = self._path("issues", "reactions?content=%2B1"), cursor.pages.get("thumbs", ())
        try:
            listing = await api.whole(path, list[models.Reaction], known)
        except ZeroError:
            return []  # the slow query asks for another try
        cursor.pages["thumbs"] = listing.pages
        if not listing.changed:
            return []
        told, cursor.thumbs = cursor.thumbs, [each.id for each in listing.sent]
        return [
            thumbs_up_event(each.id, each.user.login, cursor.item)
            for each in (listing.sent if self.target.whole else ())
            # Here GitHub may give a bot the type of a user.
            if each.user and each.user.login.endswith("[bot]")
            if each.id not in told and each.created_at.timestamp() >= int(cursor.started)
            if not self.conversation.is_muted(each.user.login)
        ]

    async def with_description(
        self, events: Iterable[Event], found: models.RestIssue, old_mark: str
    ) -> list[Event]:
        """The item's own events, with any edit of its description told as a comment's is."""
        told, description = [], description_of(found)
        for event in events:
            if event.subject == description.anchor:
                description = await self._with_editor(description)
                trusted = event.trusted and not await self._may_be_relayed(description)
                edit = dataclasses.replace(event, trusted=trusted)
                if event.trusted and not trusted:
                    edit = dataclasses.replace(edit, author=f"{description.author}[bot]")
                told += self.conversation.description_edit(edit, description, old_mark)
            else:
                told.append(event)
        return told

    async def open_events(self) -> list[Event]:
        """What a new follower has to answer. Only a first read has been sent all of it."""
        still_open = self.conversation.still_open(self._on_diff, self._threads)
        return self.conversation.open_events(still_open, await self._trust(still_open, ()))

    def refetch_last_pages(self) -> None:
        """Have the next read get these in full, as a 304 would hide that another page follows.

        Other people's drafts may take up room on a page unseen, so even an empty one may be full.
        """
        for name in ("reviews", "inline"):
            if pages := self.cursor.pages.get(name):
                pages[-1] = replace(pages[-1], etag="")

    def _path(self, kind: str, rest: str) -> str:
        return f"/repos/{self.cursor.item.repo}/{kind}/{self.cursor.item.number}/{rest}"

    def _typed(self, sent: Sequence[models.RestComment | models.RestReview]) -> list[ForgeComment]:
        self._by_author |= {each.login: each for each in sent}
        if not self.cursor.item.private:
            outsiders = {each.login for each in sent if may_be_stranger(each)}
            self.cursor.outsiders = sorted(outsiders.union(self.cursor.outsiders))
        return [from_rest(each) for each in sent]

    def _record(self, comments: Sequence[ForgeComment]) -> None:
        self.host.texts.keep(self.cursor.item.node, comments)
        self.conversation.record(comments)

    def _submitted(
        self, comments: Iterable[models.InlineComment], reviews: Iterable[models.RestReview]
    ) -> tuple[list[models.InlineComment], bool, list[int]]:
        """The comments that are ready, whether any is a draft, and those with no review yet."""
        cursor = self.cursor
        states = {n: each.state for n, each in cursor.reviews.items()}
        states |= {each.id: each.state for each in reviews}
        ready, drafts, unmatched = [], False, []
        for comment in comments:
            wrapper = comment.pull_request_review_id
            if inline_id(self.target) not in (0, comment.root):
                continue
            was_seen = self.first or comment.id in cursor.unmatched or comment.id in cursor.inline
            if wrapper and states.get(wrapper) == "PENDING":
                drafts = True
            elif wrapper and wrapper not in states and not was_seen:
                unmatched.append(comment.id)  # its review came between the two requests
            else:
                ready.append(comment)
        return ready, drafts, unmatched

    async def _ahead_of_the_item(self, changed: Iterable[ForgeComment]) -> list[int]:
        """Approvals that came with a push since the item was read, and would seem to be old."""
        head = self.cursor.item.head
        others = [c.id for c in changed if c.state == "APPROVED" and c.commit not in ("", head)]
        if not others:
            return []
        pull = await self.host.api.get(self._path("pulls", "").rstrip("/"), models.ListedPull)
        return others if pull.head.sha != head else []

    async def _trust(
        self, told: Sequence[ForgeComment], others: Sequence[ForgeComment]
    ) -> dict[str, AuthorTrust]:
        texts = [self._by_author[login] for login in self.conversation.authors(told, others)]
        return await self.host.trust.authors(texts, self.cursor.item, self.cursor.outsiders)

    async def _may_be_relayed(self, description: ForgeComment) -> bool:
        if not description.bot:
            return False
        app = models.AuthoredText(user=models.RestUser(f"{description.author}[bot]", "Bot"))
        trust = await self.host.trust.authors([app], self.cursor.item, self.cursor.outsiders)
        return not trust[app.login].trusted

    async def _with_editor(self, description: ForgeComment) -> ForgeComment:
        """Review bots write their summaries into it, and only GraphQL says who edited."""
        if self.host.graphql.is_available():
            with contextlib.suppress(ZeroError):  # the edit then wakes at once
                data, _ = await self.host.api.graphql(EDITOR, id=self.cursor.item.node)
                if editor := (data.get("node") or {}).get("editor"):
                    bot = editor["__typename"] == "Bot"
                    return dataclasses.replace(description, author=editor["login"], bot=bot)
        return description

    async def _in_thread(self, comments: list[ForgeComment], first: int) -> list[ForgeComment]:
        start = await self._comment(first, inline=False)
        author, said = (start.login, visible(start.body)) if start else ("", "")
        anchor = comment_key(first, inline=False)
        return [
            each
            for each in comments
            if each.id == first
            or (each.id > first and is_reply_to(each.text, anchor, author, said))
        ]

    async def _dismissals(self, reviews: Iterable[ForgeComment]) -> list[Event]:
        if not (dismissed := self.conversation.dismissed(reviews)):
            return []
        why: dict[int, tuple[str, str]] = {}
        with contextlib.suppress(ZeroError):  # the event can go without its reason
            listing = await self.host.api.pages(
                self._path("issues", "events"), list[models.IssueEvent]
            )
            for event in listing.sent:
                if how := event.dismissed_review:
                    by = event.actor.login if event.actor else ""
                    why[how.review_id] = (by, visible(how.dismissal_message))
        return [dismissal_event(each, *why.get(each.id, ("", ""))) for each in dismissed]

    async def _deleted(
        self, listing: PagedList[E], seen: dict[int, str], *, inline: bool
    ) -> dict[int, str]:
        missing = listing.lacks(n for n, mark in seen.items() if mark != DELETED)
        # A list that lags, or shifts between two pages, leaves out comments that are still there.
        gone = [n for n in sorted(missing) if await self._comment(n, inline=inline) is None]
        return {n: comment_key(n, inline=inline) for n in gone}

    async def _comment(self, number: int, *, inline: bool) -> models.RestComment | None:
        path = f"/repos/{self.cursor.item.repo}/{'pulls' if inline else 'issues'}/comments/{number}"
        try:
            return await self.host.api.get(path, models.RestComment)
        except ApiRefusal as refusal:
            if refusal.status not in (404, 410):
                raise
            return None
