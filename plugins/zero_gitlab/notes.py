"""Notes and discussions in the toolkit's terms. Everything here is pure.

GitLab tells of approvals, pushes and edits in system notes, which are always in English and which
nobody can write by hand. They are never comments.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from zero_gitlab.items import GitLabSnapshot
from zero_gitlab.models import (
    DiffVersion,
    GitLabDiscussion,
    GitLabNote,
    GitLabUser,
    ResourceEvent,
)
from zero_hub.api import forges
from zero_hub.api.forges import ActionKind, DiffPlace, ForgeComment, ItemAction, TextVersion

_APPROVED = "approved this merge request"
_REVIEWS = {_APPROVED: "APPROVED", "requested changes": "CHANGES_REQUESTED"}
_PUSHED = re.compile(r"added \d+ commit")
_DESCRIBED = r"changed the description|marked the (?:checklist item|task) "
_COMMAND = r"(?=/\w+(?:\s|$))"
_ASKS: dict[ActionKind, str] = {"assign": "assigned to", "review": "requested review from"}


@dataclass(frozen=True, slots=True)
class GitLabConversation(forges.ForgeConversation):
    system: Sequence[GitLabNote] = ()


def without_commands(text: str) -> str:
    """GitLab runs a line such as `/merge`. It still reads the same once it is escaped.

    In code a backslash would show, and not every version of GitLab takes the same text for code.
    """
    command = re.compile(f"^{_COMMAND}", re.MULTILINE)
    escaped = forges.outside_code(
        re.sub("[\r\0]", "", text), lambda prose: command.sub(r"\\", prose)
    )
    return command.sub(" ", escaped)


def system_notes(discussions: Sequence[GitLabDiscussion]) -> list[GitLabNote]:
    notes = (note for each in discussions for note in each.notes if note.system)
    return sorted(notes, key=lambda note: note.id)


def approved_before_a_push(system: Sequence[GitLabNote]) -> bool:
    return any(note.body == _APPROVED and _pushed_since(note, system) for note in system)


def conversation(
    item: GitLabSnapshot, discussions: Sequence[GitLabDiscussion], versions: Sequence[DiffVersion]
) -> GitLabConversation:
    """`versions` are those of the diff, newest first, if it was `approved_before_a_push`."""
    comments, threads = list[ForgeComment](), list[forges.ReviewThread]()
    for discussion in discussions:
        said = [note for note in discussion.notes if not note.system]
        if not said:
            continue
        first, place = said[0], _place(discussion)
        # An answer to an internal note must stay in its thread, where it is internal too.
        root = first.id if first.internal or not discussion.individual_note else 0
        comments += [_comment(item, note, root, place if root else None) for note in said]
        if first.resolvable:
            by, url = first.resolved_by or GitLabUser(username=""), f"{item.url}#note_{first.id}"
            resolved = all(note.resolved for note in said if note.resolvable)
            threads.append(
                forges.ReviewThread(
                    discussion.id, resolved, place, by.username, root, url, by.is_bot
                )
            )
    system = system_notes(discussions)
    comments += _reviews(item, system, versions)
    dismissals = {each.id: (each.author, "") for each in comments if each.state == "DISMISSED"}
    return GitLabConversation(sorted(comments, key=lambda c: c.id), threads, dismissals, system)


def history(
    item: GitLabSnapshot, events: Sequence[ResourceEvent], system: Sequence[GitLabNote]
) -> forges.ItemHistory:
    """The API keeps no earlier text, so a text is known only from its last edit on.

    An edit that also ticks a box in the description leaves only the note about the box.
    """

    def since(edit: str) -> float:
        times = (note.updated_at.timestamp() for note in system if re.search(edit, note.body))
        return max(times, default=-math.inf)

    return forges.ItemHistory(
        list(_actions(item, events, system)),
        [TextVersion(since("changed title from"), item.title)],
        [TextVersion(since(_DESCRIBED), forges.visible(item.body))],
    )


def _comment(
    item: GitLabSnapshot, note: GitLabNote, root: int = 0, place: DiffPlace | None = None
) -> ForgeComment:
    return ForgeComment(
        "inline" if note.position else "comment",
        note.id,
        f"note_{note.id}",
        f"{item.url}#note_{note.id}",
        note.author.username,
        forges.visible(re.sub(rf"^\\{_COMMAND}", "", note.body, flags=re.MULTILINE)),
        note.updated_at.timestamp(),
        note.author.is_bot,
        (note.position and note.position.head_sha) or "",
        place,
        root,
        created=note.created_at.timestamp(),  # Anyone's emoji moves `updated_at`.
    )


def _place(discussion: GitLabDiscussion) -> DiffPlace:
    if not (at := discussion.notes[0].position):
        return DiffPlace("")
    start = at.line_range and at.line_range.start
    start_removed = bool(start and start.type == "old")
    first = str((start.old_line if start_removed else start.new_line) if start else "")
    return DiffPlace(
        at.new_path or at.old_path or "",
        at.new_line or at.old_line,
        int(first) if first.isdecimal() else None,
        removed=not at.new_line and bool(at.old_line),
        start_removed=start_removed,
        outdated=any(n.system and n.body.startswith("changed this ") for n in discussion.notes),
    )


def _reviews(
    item: GitLabSnapshot, system: Sequence[GitLabNote], versions: Sequence[DiffVersion]
) -> list[ForgeComment]:
    reviews: dict[int, ForgeComment] = {}
    approvals: dict[str, int] = {}
    for note in system:
        if state := _REVIEWS.get(note.body):
            earlier = (v.head_commit_sha for v in versions[1:] if v.created_at <= note.created_at)
            commit = next(earlier, "") if _pushed_since(note, system) else item.head
            review = replace(_comment(item, note), kind="review", text="")
            reviews[note.id] = replace(review, state=state, commit=commit)
            if note.body == _APPROVED:
                approvals[review.author] = note.id
        elif note.body == f"un{_APPROVED}" and (number := approvals.pop(note.author.username, 0)):
            reviews[number] = replace(reviews[number], state="DISMISSED")
    return list(reviews.values())


def _pushed_since(note: GitLabNote, system: Sequence[GitLabNote]) -> bool:
    return any(each.id > note.id and _PUSHED.match(each.body) for each in system)


def _actions(
    item: GitLabSnapshot, events: Sequence[ResourceEvent], system: Sequence[GitLabNote]
) -> Iterator[ItemAction]:
    for event in events:
        by, at = event.user or GitLabUser(), event.created_at.timestamp()
        if event.action == "add" and event.label and event.label.name in item.labels:
            name = event.label.name
            yield ItemAction(f"label/{event.id}", "label", by.username, at, name, by.is_bot)
        elif event.state == "reopened":
            yield ItemAction(f"reopen/{event.id}", "reopen", by.username, at, bot=by.is_bot)
    for note in system:
        by, at = note.author, note.created_at.timestamp()
        added = re.split(" and (?:unassigned|removed) ", note.body)[0]
        for kind, start in _ASKS.items():
            for login in forges.mentioned_in(added) if added.startswith(start) else ():
                yield ItemAction(f"{kind}/{note.id}", kind, by.username, at, login, by.is_bot)
