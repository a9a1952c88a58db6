"""The event for one comment, review or thread."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from zero_hub.api.forges.bots import BOTS_SUBJECT, LONGEST_WAIT, fold_bot_text, is_all_clear
from zero_hub.api.forges.comments import AuthorTrust, ForgeComment, ReviewThread
from zero_hub.api.forges.cursor import EventRef, SeenItem, digest, dump, ref_of
from zero_hub.api.forges.edits import describe_edit, marks_addressed, only_restamps
from zero_hub.api.forges.markup import has_suggestion
from zero_hub.api.forges.places import describe_place
from zero_hub.api.sources import ALL_CLEAR, NEVER, Event
from zero_hub.api.text import quote, shorten

VERDICTS = {"APPROVED": "approved", "CHANGES_REQUESTED": "requested changes"}
_QUOTED_CHARACTERS = 400
_SHORT_TEXT = 600


def readable(comment: ForgeComment) -> str:
    return fold_bot_text(comment.text) if comment.bot else comment.text


def comment_event(comment: ForgeComment, item: SeenItem, author: AuthorTrust) -> Event:
    """The event for a new comment or review, without its thread's context."""
    text, body, priority = f"{comment.author} commented", readable(comment), 0
    if comment.place:
        where = describe_place(comment.place, comment.commit, foreign=item.foreign)
        text = f"{comment.author} {'replied' if comment.is_reply else 'commented'} on {where}"
        priority = 1
    elif comment.kind == "review":
        text = f"{comment.author} {VERDICTS.get(comment.state, 'reviewed')}"
        if comment.state == "APPROVED" and comment.commit not in ("", item.head):
            text += f" {comment.commit[:7]}, an older commit than the head, {item.head[:7]}"
        priority = 2 if comment.state == "CHANGES_REQUESTED" else 1
    words = digest(comment.text)
    event = Event(
        comment.anchor,
        text,
        body,
        comment.author,
        comment.url,
        # A verdict alone has no words of its author's.
        trusted=author.trusted or (comment.kind == "review" and not comment.text),
        subject=comment.anchor,
        maybe_own=True,
        ref=dump(
            EventRef("words", comment.anchor, comment.root, comment.at, words, ours=author.ours)
        ),
        shared=comment.url if "@" in body else "",  # A search may report it as a mention.
        priority=priority,
        keep_whole=has_suggestion(body),
        cause="" if comment.bot else "human",
    )
    is_finding = comment.kind != "comment" and not comment.is_reply
    return _waiting_for_bots(event, comment) if comment.bot and not is_finding else event


def edit_event(event: Event, comment: ForgeComment, old: str | None, serial: int) -> Event | None:
    """Turn a comment's event into that for its edit. None if nothing that is shown has changed."""
    ref = ref_of(event)
    at = 0 if comment.kind == "review" else ref.at  # a review has no time of its last edit
    key = f"{comment.anchor}/{serial}/{ref.words}"
    edit = replace(event, key=key, ref=dump(structs.replace(ref, at=at, edit=True)))
    before = None if old is None else readable(replace(comment, text=old))
    if before == event.body:
        return None
    if (
        before
        and (comment.bot or comment.kind in ("inline", "review"))
        and marks_addressed(before, event.body)
    ):
        text, subject = f"{event.text} (marked as addressed)", f"{comment.anchor}/addressed"
        return replace(
            edit, text=text, body="", subject=subject, patience=NEVER, priority=-1, keep_whole=False
        )
    if comment.kind != "description":
        edit = replace(edit, text=f"{event.text} (edited)")
    if change := describe_edit(before, event.body) if before else "":
        change = f"Changed:\n{change}" if "\n" in change else f"Changed: {change}"
        if comment.bot or event.keep_whole or not event.trusted or len(event.body) <= _SHORT_TEXT:
            edit = replace(edit, body=f"{change}\nIt now reads:\n{event.body}")
        else:  # the change alone cannot take the place of a text that is still to be delivered
            edit = replace(edit, body=change, subject=f"{comment.anchor}/{serial}")
    if not comment.bot:
        return edit
    edit = _waiting_for_bots(edit, comment)
    if before and only_restamps(before, event.body):
        return replace(edit, body=event.body, patience=NEVER)
    return edit


def quote_answered(answered: Sequence[tuple[ForgeComment, AuthorTrust]]) -> list[str]:
    """What a reply answers. A stranger's words must not get in on a trusted author's reply."""
    return [
        f"In reply to {comment.author}:\n{quote(shorten(readable(comment), _QUOTED_CHARACTERS))}"
        if author.trusted
        else f"In reply to {comment.author}, whose text is left out as a stranger's."
        for comment, author in answered
    ]


def dismissal_event(review: ForgeComment, by: str, reason: str) -> Event:
    """It takes write access to dismiss a review, so the reason is never a stranger's text."""
    text = f"The review by {review.author} was dismissed"
    return Event(f"{review.anchor}/dismissed", text, reason, by, review.url)


def older_approval_event(review: int, author: str, commit: str, item: SeenItem) -> Event:
    text = f"The approval by {author} is for {commit[:7]}, an older commit than the head"
    return Event(f"approval/{review}/older", text, url=item.url, patience=NEVER)


def thumbs_up_event(reaction: int, bot: str, item: SeenItem) -> Event:
    """Some review bots answer with nothing else when they have no findings."""
    text = f"{bot} gave the pull request a 👍, which is how a review bot says that it found nothing"
    return Event(f"reaction/{reaction}", text, author=bot, url=item.url)


def thread_key(thread: str, flips: int) -> str:
    """The key of the event for a thread that has been resolved or reopened so many times."""
    return f"thread/{thread}/{flips}"


def thread_event(thread: ReviewThread, flips: int, item: SeenItem, now: float) -> Event:
    where = describe_place(thread.place, foreign=item.foreign)
    return Event(
        thread_key(thread.id, flips),
        f"The thread on {where} was {'resolved' if thread.resolved else 'reopened'}",
        author=thread.by if thread.resolved else "",
        url=thread.url,
        subject=f"thread/{thread.id}",
        # That is a bot's other way to mark its finding as addressed.
        patience=NEVER if thread.resolved and thread.by_bot else 0,
        maybe_own=thread.resolved,
        ref=dump(EventRef("thread", thread.id, thread.root, now)),
    )


def _waiting_for_bots(event: Event, comment: ForgeComment) -> Event:
    subject = f"{BOTS_SUBJECT}/{comment.anchor}"
    priority = ALL_CLEAR if not comment.place and is_all_clear(readable(comment)) else -1
    return replace(event, subject=subject, patience=LONGEST_WAIT, priority=priority)
