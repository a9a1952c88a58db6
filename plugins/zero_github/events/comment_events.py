"""Comments, reviews and threads as events. Everything here is pure."""

from collections.abc import Iterable, Mapping

import msgspec

from zero_github.client import models
from zero_github.client.graphql import ReviewThread
from zero_github.text import file_and_line, hunk_end, visible
from zero_github.trust import AuthorTrust
from zero_hub.api import Event
from zero_hub.api.forges import EventRef, SeenItem, SeenReview, digest, dump

_VERBS = {"APPROVED": "approved", "CHANGES_REQUESTED": "requested changes"}
_BOT_EDITS_WAIT = 60
"""Bots rewrite one comment again and again as they work."""


def comment_key(comment: int, *, inline: bool) -> str:
    return f"discussion_r{comment}" if inline else f"issuecomment-{comment}"


def thread_key(node: str, flips: int) -> str:
    return f"thread/{node}/{flips}"


def mark(text: models.AuthoredText) -> str:
    """A digest for detecting edits. Times would not do: submitting a review changes them."""
    return digest(visible(text.body))


def commented(
    comment: models.RestComment, item: SeenItem, author: AuthorTrust, edit: int | None
) -> Event:
    """`edit` is the cursor's serial, if the comment was seen before with other text."""
    inline = comment if isinstance(comment, models.InlineComment) else None
    anchor = comment_key(comment.id, inline=inline is not None)
    text, body = f"{comment.login} commented", visible(comment.body)
    if inline:
        line = inline.line or inline.original_line
        where = file_and_line(inline.path, line, start=inline.start_line, foreign=item.foreign)
        text = f"{comment.login} {'replied' if inline.in_reply_to_id else 'commented'} on {where}"
        if inline.diff_hunk and not item.foreign:
            body += f"\n```diff\n{hunk_end(inline.diff_hunk)}\n```"
    at, root = comment.updated_at.timestamp(), inline.root if inline else 0
    ref = EventRef("words", anchor, root, at, mark(comment), ours=author.ours)
    return _comment_event(comment, text, body, ref, author, edit)


def is_news(review: models.RestReview, before: SeenReview | None) -> bool:
    """Whether it has a verdict or text not yet reported. A dismissal is a separate event."""
    if review.state == "PENDING":
        return False
    # GitHub wraps each lone inline comment in a review with no words and no verdict.
    has_something = review.state in _VERBS or bool(visible(review.body))
    return has_something and (before is None or before.body != mark(review))


def reviewed(review: models.RestReview, author: AuthorTrust, edit: int | None) -> Event:
    text = f"{review.login} {_VERBS.get(review.state, 'reviewed')}"
    at = review.submitted_at.timestamp() if review.submitted_at and edit is None else 0
    ref = EventRef("words", f"pullrequestreview-{review.id}", 0, at, mark(review), ours=author.ours)
    return _comment_event(review, text, visible(review.body), ref, author, edit)


def dismissed(review: models.RestReview, how: models.IssueEvent | None) -> Event:
    """It takes write access to dismiss a review, so the reason is never a stranger's text."""
    return Event(
        f"pullrequestreview-{review.id}/dismissed",
        f"The review by {review.login} was dismissed",
        visible(how.dismissed_review.dismissal_message) if how and how.dismissed_review else "",
        how.actor.login if how and how.actor else "",
        review.html_url,
    )


def toggled_threads(
    known: Mapping[str, int], threads: Iterable[ReviewThread]
) -> tuple[dict[str, int], list[ReviewThread]]:
    now, changed = {}, []
    for thread in threads:
        flips = known.get(thread.id, 0)
        if thread.resolved != flips % 2:
            flips += 1
            changed.append(thread)
        now[thread.id] = flips
    return now, changed


def thread_toggled(thread: ReviewThread, flips: int, item: SeenItem, now: float) -> Event:
    where = file_and_line(thread.path, thread.line, foreign=item.foreign)
    return Event(
        thread_key(thread.id, flips),
        f"The thread on {where} was {'resolved' if thread.resolved else 'reopened'}",
        author=thread.by if thread.resolved else "",
        url=thread.url,
        subject=f"thread/{thread.id}",
        maybe_own=thread.resolved,
        ref=dump(EventRef("thread", thread.id, thread.root, now)),
    )


def _comment_event(
    said: models.RestComment | models.RestReview,
    text: str,
    body: str,
    ref: EventRef,
    author: AuthorTrust,
    edit: int | None,
) -> Event:
    bot = said.user is not None and said.user.type == "Bot"
    return Event(
        ref.id if edit is None else f"{ref.id}/{edit}/{ref.words}",
        text if edit is None else f"{text} (edited)",
        body,
        said.login,
        said.html_url,
        author.trusted,
        subject=ref.id,
        patience=_BOT_EDITS_WAIT if bot and edit is not None else 0,
        maybe_own=True,
        ref=dump(msgspec.structs.replace(ref, edit=edit is not None)),
    )
