"""Events for a pull request or issue itself: pushes, edits, conflicts, labels and state."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from zero_hub.api.forges.cursor import EventChanges, EventRef, SeenItem, digest, dump
from zero_hub.api.forges.markup import printable, visible
from zero_hub.api.forges.snapshot import ItemSnapshot, PushSnapshot
from zero_hub.api.forges.status.cursor import ForgeCursor
from zero_hub.api.sources import NEVER, Event
from zero_hub.api.text import one_line
from zero_hub.plurals import counted

_COMMITS_SHOWN = 10
BLOCKING = 2
"""The priority of an event about what blocks a merge."""


def seen_item(found: ItemSnapshot, before: SeenItem | None = None) -> SeenItem:
    """What a cursor keeps of an item."""
    conflict = before.conflict if before else ""
    if found.conflicts is not None and found.state == "open":
        conflict = found.head if found.conflicts else ""
    return SeenItem(
        found.node,
        found.url,
        found.repo,
        found.number,
        found.state,
        one_line(printable(found.title), 256),
        digest(visible(found.body)),
        found.author,
        found.trusted,
        found.stamp,
        tuple(sorted(found.labels)),
        tuple(sorted(found.assignees)),
        found.private,
        found.head,
        found.base,
        found.draft,
        conflict,
        found.pull is not None and found.pull.fork and not found.trusted,
        found.pull,
    )


def update_item(
    cursor: ForgeCursor, found: ItemSnapshot, push: PushSnapshot | None, viewer: str, now: float
) -> EventChanges:
    """Move the cursor to `found`, and give the events for all but a merge.

    `push` compares the heads, if they differ and could be compared. `viewer` is the token's login
    in lower case.
    """
    old, new = cursor.item, seen_item(found, cursor.item)
    if old.state == "merged":
        cursor.item = structs.replace(old, stamp=new.stamp, pull=old.pull or new.pull)
        text = "It was reopened after it had landed, which usually means that it was reverted"
        return EventChanges([Event("unlanded", text, url=new.url)] if new.state == "open" else [])
    news = EventChanges()
    if old.head != new.head:
        news = EventChanges([_pushed(cursor, new, found, push)], ["conflict", f"checks/{old.head}"])
        cursor.pushed = now
    elif old.conflict and not new.conflict:
        news.withdraw.append("conflict")
    news.events += _edits(old, new, found, cursor.serial)
    if new.conflict and new.conflict != old.conflict:
        news.events.append(conflict_event(new, cursor.serial))
    elif old.conflict and not new.conflict:
        text = f"It no longer conflicts with {new.base}"
        news.events.append(item_event(new, cursor.serial, "conflict", text, NEVER))
    if turns := list(_state_events(cursor, new, found, viewer)):
        news.events += turns
        cursor.turned = now
    cursor.item = new
    return news


def merged_events(found: ItemSnapshot, viewer: str) -> EventChanges:
    """The event for a merge, which goes after all others of its read."""
    how = "closed by a bot or a commit that landed it on" if found.landed else "merged into"
    item = seen_item(found)
    ref = EventRef(
        "merge",
        item.repo + item.reference,
        at=found.pull.merged_at if found.pull else 0,
        branch=found.pull.head_branch if found.pull else "",
        commit=found.head,
    )
    event = Event(
        "merged",
        f"The {item.noun} was {how} {printable(found.base)}. This follow has ended.",
        author=found.closed_by,
        url=found.url,
        maybe_own=bool(viewer) and found.closed_by.lower() == viewer,
        ref=dump(ref),
        priority=BLOCKING,
    )
    return EventChanges([event], ["checks", "conflict", "verdict", "queue"])


def conflict_event(item: SeenItem, serial: int) -> Event:
    text = f"{item.head[:7]} conflicts with {item.base}: merge it or rebase"
    return replace(item_event(item, serial, "conflict", text), priority=BLOCKING)


def item_event(item: SeenItem, serial: int, subject: str, text: str, patience: float = 0) -> Event:
    key = f"{subject}/{serial}/{digest(text)}"
    return Event(key, printable(text), url=item.url, subject=subject, patience=patience)


def _state_events(
    cursor: ForgeCursor, new: SeenItem, found: ItemSnapshot, viewer: str
) -> Iterator[Event]:
    """Events for a change of repository, base, draft, labels, assignees, reviewers and state."""

    def event(subject: str, text: str, *moves: str, patience: float = 0) -> Event:
        name, at = new.repo + new.reference, found.updated
        ref = EventRef("standing", name, at=at, since=cursor.turned, moves=moves, viewer=viewer)
        fact = item_event(new, cursor.serial, subject, text, patience)
        return replace(fact, maybe_own=bool(moves), ref=dump(ref))

    old, noun = cursor.item, new.noun
    if (old.repo, old.number) != (new.repo, new.number):
        yield event("home", f"It has moved to {new.repo}{new.reference}", patience=NEVER)
    if old.base != new.base:
        text = f"The base branch changed from {old.base} to {new.base}"
        yield event("base", text, f"--base {new.base}")
    if new.draft and not old.draft:
        yield event("draft", "Turned into a draft", "draft")
    elif old.draft and not new.draft:
        yield event("draft", "Marked as ready for review", "ready")
    lists = {"label": (old.labels, new.labels), "assignee": (old.assignees, new.assignees)}
    for name, (before, after) in lists.items():
        moves = [("added", "add", each) for each in after if each not in before]
        moves += [("removed", "remove", each) for each in before if each not in after]
        if moves:  # On a pull request these are mostly bots' bookkeeping.
            yield event(
                f"{name}s/{cursor.serial}",
                f"{name.title()}s: {', '.join(f'{did} {each}' for did, _, each in moves)}",
                *(f"--{do}-{name} {each}" for _, do, each in moves),
                patience=NEVER if new.head else 0,
            )
    if old.pull and new.pull:
        asked = [each for each in new.pull.requested if each not in old.pull.requested]
        if asked:
            yield event(
                f"reviewers/{cursor.serial}",
                f"A review was requested from {', '.join(asked)}",
                *(f"--add-reviewer {each}" for each in asked),
                patience=0 if viewer in map(str.lower, asked) else NEVER,
            )
    if (old.state, new.state) == ("closed", "open"):
        yield event("state", f"The {noun} was reopened", "reopen")
    elif (old.state, new.state) == ("open", "closed"):
        reason = f" as {found.close_reason}" if found.close_reason else ""
        text = f"The {noun} was closed{' without being merged' if new.head else reason}"
        yield replace(event("state", text, "close"), author=found.closed_by)


def _pushed(
    cursor: ForgeCursor, new: SeenItem, found: ItemSnapshot, push: PushSnapshot | None
) -> Event:
    move = f"{cursor.item.head[:7]} → {new.head[:7]}"
    if push is None:
        text = f"The branch was pushed to: {move}"
    elif push.forced:
        text = f"Force-pushed: {move}"
    else:
        text = f"Pushed {counted(push.count, 'commit')}: {move}"
    commits = push.commits[-_COMMITS_SHOWN:] if push and not new.foreign else ()
    subjects = [(each.sha[:7], printable(each.message).partition("\n")[0]) for each in commits]
    branch = found.pull.head_branch if found.pull else ""
    ref = EventRef("push", at=found.updated, since=cursor.pushed, branch=branch, commit=new.head)
    if commits and commits[-1].sha == new.head and commits[-1].made:
        ref = structs.replace(ref, words=digest(subjects[-1][1]), made=commits[-1].made)
    return Event(
        f"push/{cursor.serial}/{new.head}",
        text,
        "\n".join(f"{sha} {one_line(subject, 100)}" for sha, subject in subjects),
        url=f"{new.url}/commits",
        maybe_own=True,
        ref=dump(ref),
    )


def _edits(old: SeenItem, new: SeenItem, found: ItemSnapshot, serial: int) -> Iterator[Event]:
    parts = {
        "title": (old.title != new.title, new.title),
        "description": (old.body != new.body, visible(found.body)),
    }
    for part, (changed, text) in parts.items():
        if changed:
            ref = EventRef("words", at=found.updated, words=digest(text), ours=found.ours)
            yield Event(
                f"{part}/{serial}/{ref.words}",
                f"The {part} was edited",
                text,
                # A forge does not say who edited it, and its author always can.
                "" if new.trusted else new.author,
                new.url,
                new.trusted,
                part,
                maybe_own=True,
                ref=dump(ref),
            )
