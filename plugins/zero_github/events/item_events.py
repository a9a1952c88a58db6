"""Events for a pull request or issue itself: pushes, edits, conflicts, labels and state."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from zero_github.client.models import Comparison, RestIssue, RestPull
from zero_github.cursor import GitHubCursor
from zero_github.events.check_events import tally
from zero_github.targets.parse import Target, commit_name
from zero_hub.api import NEVER, Event, counted, one_line
from zero_hub.api.forges import (
    DELETED,
    EventChanges,
    EventRef,
    SeenItem,
    digest,
    dump,
    printable,
    visible,
)

_LOCATION = re.compile(r"/([\w.-]+/[\w.-]+)/(?:pull|issues)/(\d+)$", re.ASCII)
_COMMITS_SHOWN = 10


def location(found: RestIssue, repo: str, number: int) -> tuple[str, int]:
    """Its repository and number now, after any rename or transfer."""
    link = _LOCATION.search(found.html_url)
    return (link[1].lower(), int(link[2])) if link else (repo, number)


def is_private(found: RestIssue) -> bool | None:
    return found.base.repo.private if isinstance(found, RestPull) and found.base.repo else None


def summarise(
    found: RestIssue, target: Target, before: SeenItem | None, *, trusted: bool
) -> SeenItem:
    pull = found if isinstance(found, RestPull) else None
    repo, number = location(found, target.repo, target.number)
    conflict = before.conflict if before else ""
    if pull and pull.mergeable is not None and pull.state == "open":  # None is "not known yet"
        conflict = "" if pull.mergeable else pull.head.sha
    return SeenItem(
        found.node_id,
        found.html_url,
        repo,
        number,
        "merged" if pull and pull.merged else "open" if found.state == "open" else "closed",
        one_line(printable(found.title), 256),
        digest(visible(found.body)),
        found.login,
        trusted,
        f"{found.updated_at.timestamp()} {found.comments} {pull.review_comments if pull else 0}",
        tuple(sorted(each if isinstance(each, str) else each.name for each in found.labels)),
        tuple(sorted(user.login for user in found.assignees or ())),
        is_private(found),
        pull.head.sha if pull else "",
        pull.base.ref if pull else "",
        pull is not None and pull.draft,
        conflict,
        pull is not None and not trusted and pull.head.repo != pull.base.repo,
    )


def change_events(
    old: SeenItem, new: SeenItem, found: RestIssue, serial: int, *, ours: bool
) -> EventChanges:
    events = [*_edits(old, new, found, serial, ours), *_conflict(old, new, serial)]
    if old.head != new.head:
        return EventChanges(events, ["conflict", f"checks/{old.head}"])
    return EventChanges(events, ["conflict"] if old.conflict and not new.conflict else [])


def state_events(
    old: SeenItem, new: SeenItem, found: RestIssue, cursor: GitHubCursor, viewer: str
) -> Iterator[Event]:
    """Events for a change of repository, base, draft, labels, assignees and state."""

    def event(subject: str, text: str, *moves: str, patience: float = 0) -> Event:
        name, at = f"{new.repo}#{new.number}", found.updated_at.timestamp()
        ref = EventRef("standing", name, at=at, since=cursor.turned, moves=moves, viewer=viewer)
        fact = _item_event(new, cursor.serial, subject, text, patience)
        return replace(fact, maybe_own=bool(moves), ref=dump(ref))

    noun = "pull request" if new.head else "issue"
    if (old.repo, old.number) != (new.repo, new.number):
        yield event("home", f"It has moved to {new.repo}#{new.number}", patience=NEVER)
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
        if moves:  # on a pull request these are mostly bots' bookkeeping
            yield event(
                f"{name}s/{cursor.serial}",
                f"{name.title()}s: {', '.join(f'{did} {each}' for did, _, each in moves)}",
                *(f"--{do}-{name} {each}" for _, do, each in moves),
                patience=NEVER if new.head else 0,
            )
    if (old.state, new.state) == ("closed", "open"):
        yield event("state", f"The {noun} was reopened", "reopen")
    elif (old.state, new.state) == ("open", "closed"):
        reason = f" as {found.state_reason.replace('_', ' ')}" if found.state_reason else ""
        how = " without being merged" if new.head else reason
        by = found.closed_by.login if found.closed_by else ""
        yield replace(event("state", f"The {noun} was closed{how}", "close"), author=by)


def pushed(
    cursor: GitHubCursor, new: SeenItem, found: RestPull, compared: Comparison | None
) -> Event:
    move = f"{cursor.item.head[:7]} → {new.head[:7]}"
    if compared is None:
        text = f"The branch was pushed to: {move}"
    elif compared.status == "ahead":
        text = f"Pushed {counted(compared.total_commits, 'commit')}: {move}"
    else:
        text = f"Force-pushed: {move}"
    commits = compared.commits[-_COMMITS_SHOWN:] if compared and not new.foreign else []
    subjects = [(c.sha[:7], printable(c.commit.message).partition("\n")[0]) for c in commits]
    at = found.updated_at.timestamp()
    ref = EventRef("push", at=at, since=cursor.pushed, branch=found.head.ref, commit=new.head)
    if commits and commits[-1].sha == new.head and (made := commits[-1].commit.made):
        ref = structs.replace(ref, words=digest(subjects[-1][1]), made=made.timestamp())
    return Event(
        f"push/{cursor.serial}/{new.head}",
        text,
        "\n".join(f"{sha} {one_line(subject, 100)}" for sha, subject in subjects),
        url=f"{new.url}/commits",
        maybe_own=True,
        ref=dump(ref),
    )


def merged(item: SeenItem, found: RestPull, viewer: str) -> Event:
    by = found.merged_by.login if found.merged_by else ""
    text = f"The pull request was merged into {item.base}. This follow has ended."
    ref = EventRef(
        "merge",
        f"{item.repo}#{item.number}",
        at=found.merged_at.timestamp() if found.merged_at else 0,
        branch=found.head.ref,
        commit=item.head,
    )
    ours = bool(by) and by.lower() == viewer
    return Event("merged", text, author=by, url=item.url, maybe_own=ours, ref=dump(ref))


def describe(cursor: GitHubCursor, target: Target) -> str:
    """The current state, for a new follower. It holds nothing that a stranger wrote."""
    item = cursor.item
    title = f": {item.title}" if item.trusted else ". Its title is a stranger's text."
    kind = "Draft pull request" if item.draft else "Pull request" if item.head else "Issue"
    lines = [f"{kind} #{item.number} by {item.author}, {item.state}{title}", item.url]
    if not target.whole:
        return "\n".join(["One comment thread of this:", *lines])
    if item.head:
        conflict = ", and conflicts with it" if item.conflict == item.head else ""
        lines.append(f"Head {item.head[:7]} goes into {item.base}{conflict}.")
        unread = "not all can be read" if "checks" in cursor.gaps else "none so far"
        lines.append(f"Checks: {tally(cursor.checks.seen, named=not item.foreign) or unread}.")
    decided = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
    last = Counter(
        {r.author: r.state for r in cursor.reviews.values() if r.state in decided}.values()
    )
    numbers = {
        "approval": last["APPROVED"],
        "change request": last["CHANGES_REQUESTED"],
        "comment": sum(mark != DELETED for mark in cursor.comments.values()),
        "inline comment": sum(mark != DELETED for mark in cursor.inline.values()),
        "unresolved thread": sum(flips % 2 == 0 for flips in (cursor.threads or {}).values()),
    }
    lists = {
        "So far": [counted(number, noun) for noun, number in numbers.items() if number],
        "Labels": item.labels,
        "Assigned": item.assignees,
    }
    lines += [f"{name}: {printable(', '.join(each))}." for name, each in lists.items() if each]
    return "\n".join(lines)


def names(item: SeenItem, target: Target) -> list[str]:
    """The names that a message elsewhere may use for it, including those from before a move."""
    kinds = ("pull", "issues") if item.head else ("issues",)
    homes = dict.fromkeys([(item.repo, item.number), (target.repo, target.number)])
    links = [f"{repo}/{kind}/{number}" for repo, number in homes for kind in kinds]
    return [*links, *(f"{repo.partition('/')[2]}#{number}" for repo, number in homes)]


def aliases(item: SeenItem, target: Target) -> list[str]:
    """The names that a webhook uses for it: its current repository and number, and its head."""
    head = [commit_name(target.host, item.repo, item.head)] if item.head and target.whole else []
    return [Target(target.host, item.repo, item.number).topic, *head]


def _edits(
    old: SeenItem, new: SeenItem, found: RestIssue, serial: int, ours: bool
) -> Iterator[Event]:
    parts = {
        "title": (old.title != new.title, new.title),
        "description": (old.body != new.body, visible(found.body)),
    }
    for part, (changed, text) in parts.items():
        if changed:
            ref = EventRef("words", at=found.updated_at.timestamp(), words=digest(text), ours=ours)
            yield Event(
                f"{part}/{serial}/{ref.words}",
                f"The {part} was edited",
                text,
                # GitHub does not say who edited it, and its author always can.
                "" if new.trusted else new.author,
                new.url,
                new.trusted,
                part,
                maybe_own=True,
                ref=dump(ref),
            )


def _conflict(old: SeenItem, new: SeenItem, serial: int) -> Iterator[Event]:
    if new.conflict and new.conflict != old.conflict:
        text = f"{new.head[:7]} conflicts with {new.base}: merge it or rebase"
        yield _item_event(new, serial, "conflict", text)
    elif old.conflict and not new.conflict:
        yield _item_event(new, serial, "conflict", f"It no longer conflicts with {new.base}", NEVER)


def _item_event(item: SeenItem, serial: int, subject: str, text: str, patience: float = 0) -> Event:
    key = f"{subject}/{serial}/{digest(text)}"
    return Event(key, printable(text), url=item.url, subject=subject, patience=patience)
