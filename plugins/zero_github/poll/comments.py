"""Reads a topic's comments and reviews. Each moves the cursor only once it has been read whole."""

import contextlib
from dataclasses import dataclass

from msgspec.structs import replace

from zero_github.client import models
from zero_github.client.api import ApiRefusal, E, PagedList
from zero_github.client.hosts import GitHubHost
from zero_github.cursor import GitHubCursor
from zero_github.events import comment_events
from zero_github.targets.parse import Target
from zero_github.text import is_reply_to, visible
from zero_github.trust import AuthorTrust
from zero_hub.api import Event, ZeroError
from zero_hub.api.forges import DELETED, EventChanges, SeenReview


@dataclass
class CommentReader:
    host: GitHubHost
    target: Target
    cursor: GitHubCursor
    first: bool
    """The first read only records what exists, and makes no events."""

    async def comments(self) -> EventChanges:
        cursor = self.cursor
        path = f"/repos/{cursor.item.repo}/issues/{cursor.item.number}/comments"
        known = cursor.pages.get("comments", ())
        listing = await self.host.api.pages(path, list[models.RestComment], known)
        marks, fresh = _unseen(cursor.comments, listing.sent)
        if self.target.comment and fresh:
            fresh = await self._in_thread(fresh, self.target.comment)
        events = await self._to_events(fresh, cursor.comments)
        gone = await self._deleted(listing, cursor.comments, inline=False)
        cursor.comments |= marks | dict.fromkeys(gone, DELETED)
        cursor.pages["comments"] = listing.pages
        return EventChanges(events, [comment_events.comment_key(n, inline=False) for n in gone])

    async def reviews(self) -> EventChanges:
        """Reviews, then inline comments, as one part: a review must arrive with its comments."""
        cursor, api, known = self.cursor, self.host.api, self.cursor.pages
        path = f"/repos/{cursor.item.repo}/pulls/{cursor.item.number}"
        reviews = await api.pages(
            f"{path}/reviews", list[models.RestReview], known.get("reviews", ())
        )
        inline = await api.pages(
            f"{path}/comments", list[models.InlineComment], known.get("inline", ())
        )
        seen = cursor.reviews | {
            review.id: SeenReview(review.state, comment_events.mark(review), review.login)
            for review in reviews.sent
        }
        events = await self._reviewed(reviews.sent) if self.target.whole and not self.first else []
        ready: list[models.RestComment] = []
        drafts, unmatched = False, []
        for comment in inline.sent:
            wrapper = comment.pull_request_review_id
            if self.target.inline not in (0, comment.root):
                continue
            if wrapper in seen and seen[wrapper].state == "PENDING":
                drafts = True
            elif wrapper and wrapper not in seen and not self._was_seen(comment):
                unmatched.append(comment.id)  # its review came between the two requests
            else:
                ready.append(comment)
        marks, fresh = _unseen(cursor.inline, ready)
        events += await self._to_events(fresh, cursor.inline)
        gone = await self._deleted(inline, cursor.inline, inline=True)
        cursor.reviews, cursor.unmatched = seen, unmatched
        cursor.inline |= marks | dict.fromkeys(gone, DELETED)
        cursor.pages["reviews"] = reviews.pages
        # Without ETags, the comments that were skipped are fetched again.
        cursor.pages["inline"] = [] if drafts or unmatched else inline.pages
        return EventChanges(events, [comment_events.comment_key(n, inline=True) for n in gone])

    def refetch_last_pages(self) -> None:
        """Have the next read get these in full, as a 304 would hide that another page follows.

        Other people's drafts may take up room on a page unseen, so even an empty one may be full.
        """
        for name in ("reviews", "inline"):
            if pages := self.cursor.pages.get(name):
                pages[-1] = replace(pages[-1], etag="")

    async def _author(self, text: models.AuthoredText) -> AuthorTrust:
        return await self.host.trust.author(text, self.cursor.item.repo, self.cursor.item.private)

    async def _in_thread(
        self, comments: list[models.RestComment], anchor: int
    ) -> list[models.RestComment]:
        start = await self._comment(anchor, inline=False)
        author, said = (start.login, visible(start.body)) if start else ("", "")
        return [
            each
            for each in comments
            if each.id == anchor
            or (each.id > anchor and is_reply_to(visible(each.body), anchor, author, said))
        ]

    async def _reviewed(self, reviews: list[models.RestReview]) -> list[Event]:
        events, dismissed = [], []
        for review in reviews:
            before = self.cursor.reviews.get(review.id)
            before = None if before and before.state == "PENDING" else before
            if comment_events.is_news(review, before):
                edit = self.cursor.serial if before else None
                events.append(comment_events.reviewed(review, await self._author(review), edit))
            if review.state == "DISMISSED" and not (before and before.state == "DISMISSED"):
                dismissed.append(review)
        why = await self._dismissals() if dismissed else {}
        return events + [comment_events.dismissed(each, why.get(each.id)) for each in dismissed]

    async def _dismissals(self) -> dict[int, models.IssueEvent]:
        """Dismissals by review id. Errors are ignored, as the event can go without its reason."""
        with contextlib.suppress(ZeroError):
            path = f"/repos/{self.cursor.item.repo}/issues/{self.cursor.item.number}/events"
            events = (await self.host.api.pages(path, list[models.IssueEvent])).sent
            return {e.dismissed_review.review_id: e for e in events if e.dismissed_review}
        return {}

    async def _to_events(
        self, fresh: list[models.RestComment], seen: dict[int, str]
    ) -> list[Event]:
        events, cursor = [], self.cursor
        for comment in () if self.first else fresh:
            edit = cursor.serial if comment.id in seen else None
            event = comment_events.commented(
                comment, cursor.item, await self._author(comment), edit
            )
            if event.body or edit is not None:  # some bots post only a hidden marker
                events.append(event)
        return events

    async def _deleted(
        self, listing: PagedList[E], seen: dict[int, str], *, inline: bool
    ) -> list[int]:
        missing = listing.lacks(n for n, mark in seen.items() if mark != DELETED)
        # A list that lags, or shifts between two pages, leaves out comments that are still there.
        return [n for n in sorted(missing) if await self._comment(n, inline=inline) is None]

    async def _comment(self, number: int, *, inline: bool) -> models.RestComment | None:
        path = f"/repos/{self.cursor.item.repo}/{'pulls' if inline else 'issues'}/comments/{number}"
        try:
            return await self.host.api.get(path, models.RestComment)
        except ApiRefusal as refusal:
            if refusal.status not in (404, 410):
                raise
            return None

    def _was_seen(self, comment: models.RestComment) -> bool:
        return self.first or comment.id in self.cursor.unmatched or comment.id in self.cursor.inline


def _unseen(
    seen: dict[int, str], comments: list[models.RestComment]
) -> tuple[dict[int, str], list[models.RestComment]]:
    """Ids and times cannot be a cursor: a comment drafted long ago has old ones."""
    marks = {comment.id: comment_events.mark(comment) for comment in comments}
    return marks, [comment for comment in comments if seen.get(comment.id) != marks[comment.id]]
