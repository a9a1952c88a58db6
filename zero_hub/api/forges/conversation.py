"""Compares the comments, reviews and threads that were read with those that were seen before."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from zero_hub.api.forges import comment_events
from zero_hub.api.forges.bots import BOTS_SUBJECT, LONGEST_WAIT, bots_are_done
from zero_hub.api.forges.comments import AuthorTrust, ForgeComment, ReviewThread, SeenConversation
from zero_hub.api.forges.cursor import DELETED, EventChanges, SeenItem, SeenReview
from zero_hub.api.forges.places import show_hunk
from zero_hub.api.sources import Event

_STANCES = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")


@dataclass
class ConversationUpdate:
    """One read's view of a pull request's or an issue's conversation. It makes no requests.

    Take `changed` of the comments that were read, find out about their `authors`, and then make
    their `events` and `record` them. Only the last two change `seen`.
    """

    seen: SeenConversation
    item: SeenItem
    serial: int
    """A number that differs for each read that finds events."""
    now: float
    old_text: Callable[[str, str], str | None]
    """Gives a comment's earlier text by its anchor and mark, as `CommentTexts` keeps it."""
    muted: Collection[str] = ()
    """The logins that make no events. Letter case, `@` and `[bot]` do not matter."""

    def changed(self, comments: Iterable[ForgeComment]) -> list[ForgeComment]:
        """Those that are new or edited, less drafts and those of muted authors."""
        return [
            each
            for each in comments
            if each.state != "PENDING"
            and not each.has_mark(self._mark(each))
            and not self.is_muted(each.author)
        ]

    def still_open(
        self, comments: Sequence[ForgeComment], threads: Sequence[ReviewThread] | None
    ) -> list[ForgeComment]:
        """Open change requests, and the comments of unresolved threads, thread by thread.

        If `threads` cannot be read, those that are not outdated count as unresolved.
        """
        stances = {each.author: each for each in comments if each.state in _STANCES}
        if threads is None:
            roots = {each.root for each in comments if each.place and not each.place.outdated}
        else:
            roots = {thread.root for thread in threads if not thread.resolved}
        found = [each for each in stances.values() if each.state == "CHANGES_REQUESTED"]
        found += sorted((c for c in comments if c.place and c.root in roots), key=lambda c: c.root)
        return [each for each in found if not self.is_muted(each.author)]

    def authors(self, told: Sequence[ForgeComment], others: Sequence[ForgeComment]) -> set[str]:
        """The logins whose trust is needed to tell of these comments, with what they answer."""
        answered = (each for comment in told for each in self._answered(comment, others))
        return {each.author for each in (*told, *answered)}

    def events(
        self,
        changed: Sequence[ForgeComment],
        others: Sequence[ForgeComment],
        trust: Mapping[str, AuthorTrust],
    ) -> list[Event]:
        """The events for new and edited comments. `others` must hold the rest of their threads."""
        events = []
        for comment in changed:
            event = comment_events.comment_event(comment, self.item, trust[comment.author])
            answered = [(c, trust[c.author]) for c in self._answered(comment, others)]
            if (mark := self._mark(comment)) is not None:
                old = self.old_text(comment.anchor, mark)
                if edit := comment_events.edit_event(event, comment, old, self.serial):
                    # It may take the place of the event that had the hunk or the quote.
                    replaces = edit.subject == comment.anchor
                    events.append(
                        self._in_context(edit, comment, answered, again=True) if replaces else edit
                    )
            # Some bots post only a hidden marker, and a lone inline comment has an empty review.
            elif event.body or comment.state in comment_events.VERDICTS:
                events.append(self._in_context(event, comment, answered))
        return self._noting_bots(events)

    def description_edit(self, event: Event, description: ForgeComment, mark: str) -> list[Event]:
        """Have the event for an edited description say what changed since it had `mark`.

        The author of `description` is whoever edited it, if the forge says.
        """
        event = replace(event, body=comment_events.readable(description))
        old = self.old_text(description.anchor, mark)
        edit = comment_events.edit_event(event, description, old, self.serial)
        return self._noting_bots([edit]) if edit and not self.is_muted(description.author) else []

    def open_events(
        self, still_open: Sequence[ForgeComment], trust: Mapping[str, AuthorTrust]
    ) -> list[Event]:
        """The events for a new follower. A reply needs no quote, as its thread comes whole."""
        events = []
        for comment in still_open:
            event = comment_events.comment_event(comment, self.item, trust[comment.author])
            events.append(replace(self._in_context(event, comment, ()), patience=0))
        return events

    def record(self, comments: Iterable[ForgeComment]) -> None:
        """Note comments and reviews as seen."""
        for each in comments:
            if each.kind != "review":
                self._marks(inline=each.kind == "inline")[each.id] = each.mark
                continue
            self.seen.reviews[each.id] = SeenReview(each.state, each.mark, each.author)
            if each.state == "APPROVED" and each.commit == self.item.head:
                self.seen.approvals[each.id] = each.commit

    def deleted(self, anchors: Mapping[int, str], *, inline: bool) -> list[str]:
        """Note comments as deleted, given their anchors by id. Gives the subjects to withdraw."""
        self._marks(inline=inline).update(dict.fromkeys(anchors, DELETED))
        return [each for name in anchors.values() for each in (name, f"{BOTS_SUBJECT}/{name}")]

    def dismissed(self, reviews: Iterable[ForgeComment]) -> list[ForgeComment]:
        """The reviews that were dismissed since they were last recorded."""
        known = {n for n, review in self.seen.reviews.items() if review.state == "DISMISSED"}
        return [
            each
            for each in reviews
            if each.state == "DISMISSED" and each.id not in known and not self.is_muted(each.author)
        ]

    def thread_events(self, threads: Iterable[ReviewThread], root: int = 0) -> list[Event]:
        """Record the threads, and tell of those resolved or reopened: with `root`, of that one."""
        known, now, events = self.seen.threads, {}, []
        for thread in threads:
            flips = (known or {}).get(thread.id, 0)
            if thread.resolved != flips % 2:
                flips += 1
                muted = thread.resolved and self.is_muted(thread.by)
                if known is not None and root in (0, thread.root) and not muted:
                    events.append(comment_events.thread_event(thread, flips, self.item, self.now))
            now[thread.id] = flips
        self.seen.threads = now
        return events

    def finish(self, *, checks_ended: bool) -> EventChanges:
        """End a read: tell of approvals that a push left behind, and let bots' text go if due."""
        seen, changes = self.seen, EventChanges()
        stances = {r.author: n for n, r in sorted(seen.reviews.items()) if r.state in _STANCES}
        for number in [n for n, commit in seen.approvals.items() if commit != self.item.head]:
            commit, review = seen.approvals.pop(number), seen.reviews[number]
            stands = review.state == "APPROVED" and stances[review.author] == number
            if stands and not self.is_muted(review.author):
                event = comment_events.older_approval_event(
                    number, review.author, commit, self.item
                )
                changes.events.append(event)
        if bots_are_done(seen, self.now, checks_ended=checks_ended):
            seen.bots_wrote = 0
            changes.hurry.append(BOTS_SUBJECT)
        return changes

    def is_muted(self, login: str) -> bool:
        """Whether an author makes no events."""
        return _bare(login) in map(_bare, self.muted)

    def _noting_bots(self, events: list[Event]) -> list[Event]:
        if any(event.patience == LONGEST_WAIT for event in events):
            self.seen.bots_wrote = self.now
        return events

    def _marks(self, *, inline: bool) -> dict[int, str]:
        return self.seen.inline if inline else self.seen.comments

    def _mark(self, comment: ForgeComment) -> str | None:
        if comment.kind != "review":
            return self._marks(inline=comment.kind == "inline").get(comment.id)
        review = self.seen.reviews.get(comment.id)
        return review.body if review and review.state != "PENDING" else None

    def _answered(self, reply: ForgeComment, others: Sequence[ForgeComment]) -> list[ForgeComment]:
        """The comment before a reply, and the thread's first too if that has not gone out."""
        if not reply.is_reply:
            return []
        thread = [each for each in others if each.root == reply.root]
        before = thread[: thread.index(reply)] if reply in thread else thread
        return before[-1:] if reply.root in self.seen.hunks_told else before[:-1][:1] + before[-1:]

    def _in_context(
        self,
        event: Event,
        comment: ForgeComment,
        answered: Sequence[tuple[ForgeComment, AuthorTrust]],
        *,
        again: bool = False,
    ) -> Event:
        """A digest cuts a body's end, so the context comes after the comment's own words."""
        parts = [event.body, *comment_events.quote_answered(answered)]
        told = comment.root in self.seen.hunks_told and (comment.is_reply or not again)
        if comment.place and not told:
            parts.append("" if self.item.foreign else show_hunk(comment.place))
            if event.trusted:  # held text may never arrive
                self.seen.hunks_told.add(comment.root)
        return replace(event, body="\n".join(filter(None, parts)))


def _bare(login: str) -> str:
    return login.lower().removeprefix("@").removesuffix("[bot]")
