"""Comments, reviews and threads as events. Everything here is pure."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import msgspec

from zero_github import wire
from zero_github.cursor import Item, Ref, SeenReview, digest, dump
from zero_github.gate import Thread
from zero_github.text import hunk_end, place, visible
from zero_hub.api import Event

_VERBS = {"APPROVED": "approved", "CHANGES_REQUESTED": "requested changes"}
_BOT_EDITS_WAIT = 60
"""Bots rewrite one comment again and again as they work."""


@dataclass(frozen=True, slots=True)
class Voice:
    trusted: bool
    ours: bool


def comment_key(comment: int, *, inline: bool) -> str:
    return f"discussion_r{comment}" if inline else f"issuecomment-{comment}"


def thread_key(node: str, flips: int) -> str:
    return f"thread/{node}/{flips}"


def mark(text: wire.Authored) -> str:
    """Times cannot tell an edit: submitting a review moves those of its comments."""
    return digest(visible(text.body))


def commented(comment: wire.Comment, item: Item, voice: Voice, edit: int | None) -> Event:
    """`edit` is the cursor's serial, if the comment has been seen with other words."""
    inline = comment if isinstance(comment, wire.InlineComment) else None
    anchor = comment_key(comment.id, inline=inline is not None)
    text, body = f"{comment.login} commented", visible(comment.body)
    if inline:
        line = inline.line or inline.original_line
        where = place(inline.path, line, start=inline.start_line, foreign=item.foreign)
        text = f"{comment.login} {'replied' if inline.in_reply_to_id else 'commented'} on {where}"
        if inline.diff_hunk and not item.foreign:
            body += f"\n```diff\n{hunk_end(inline.diff_hunk)}\n```"
    at = comment.updated_at.timestamp()
    ref = Ref("words", anchor, inline.root if inline else 0, at, mark(comment), ours=voice.ours)
    return _said(comment, text, body, ref, voice, edit)


def reviewed(review: wire.Review, before: SeenReview | None, voice: Voice, serial: int) -> Event:
    anchor = f"pullrequestreview-{review.id}"
    dismissed = f"The review by {review.login} was dismissed"
    if before and review.state == "DISMISSED" != before.state and before.body == mark(review):
        return Event(f"{anchor}/dismissed", dismissed, url=review.html_url)
    text = f"{review.login} {_VERBS.get(review.state, 'reviewed')}"
    text = dismissed if review.state == "DISMISSED" else text
    at = review.submitted_at.timestamp() if review.submitted_at and not before else 0
    ref = Ref("words", anchor, 0, at, mark(review), ours=voice.ours)
    return _said(review, text, visible(review.body), ref, voice, serial if before else None)


def differs(before: SeenReview | None, now: SeenReview) -> bool:
    """An author who is renamed or deleted has not reviewed again."""
    return before is None or (before.state, before.body) != (now.state, now.body)


def worth_telling(review: wire.Review) -> bool:
    """GitHub wraps each lone inline comment in a review with no words and no verdict."""
    return review.state != "COMMENTED" or bool(visible(review.body))


def flipped(
    known: Mapping[str, int], threads: Iterable[Thread]
) -> tuple[dict[str, int], list[Thread]]:
    now, changed = {}, []
    for thread in threads:
        flips = known.get(thread.id, 0)
        if thread.resolved != flips % 2:
            flips += 1
            changed.append(thread)
        now[thread.id] = flips
    return now, changed


def settled(thread: Thread, flips: int, item: Item, now: float) -> Event:
    where = place(thread.path, thread.line, foreign=item.foreign)
    return Event(
        thread_key(thread.id, flips),
        f"The thread on {where} was {'resolved' if thread.resolved else 'reopened'}",
        author=thread.by if thread.resolved else "",
        url=thread.url,
        subject=f"thread/{thread.id}",
        maybe_own=thread.resolved,
        ref=dump(Ref("thread", thread.id, thread.root, now)),
    )


def _said(
    said: wire.Comment | wire.Review, text: str, body: str, ref: Ref, voice: Voice, edit: int | None
) -> Event:
    bot = said.user is not None and said.user.type == "Bot"
    return Event(
        ref.id if edit is None else f"{ref.id}/{edit}/{ref.words}",
        text if edit is None else f"{text} (edited)",
        body,
        said.login,
        said.html_url,
        voice.trusted,
        subject=ref.id,
        patience=_BOT_EDITS_WAIT if bot and edit is not None else 0,
        maybe_own=True,
        ref=dump(msgspec.structs.replace(ref, edit=edit is not None)),
    )
