"""A task, as a row of the sidebar and in full."""

from rich.console import Group, RenderableType
from rich.text import Text

from zero_hub.window.board import URGENT
from zero_hub.window.model import FollowData, TaskData
from zero_hub.window.render.primitives import (
    STATES,
    SplitRow,
    facts,
    hanging,
    heading,
    line,
    linked,
    on_click,
    state_icon,
    state_words,
)

_ISSUES_SHOWN = 6


def row(task: TaskData, depth: int, narrow: bool) -> RenderableType:
    indent = "  " * depth
    urgent = task.state in URGENT
    branch = (indent[2:] + ("└ " if depth else ""), "dim")
    name = line(branch, state_icon(task.state), " ", (task.label, "bold" if urgent else ""))
    close = line((f"+{task.queued} " if task.queued else "", "cyan"), ("✕", "dim"))
    close.stylize(on_click("close_clicked", task.id), -1)
    state = (task.state.replace("-", " "), STATES.get(task.state, STATES["replied"])[1])
    echoes = any(task.why.startswith(f"{issue.ticket} ") for issue in task.issues[:_ISSUES_SHOWN])
    why = task.why if task.why and not echoes else task.ticket
    # With no room for both, the sign tells the state.
    said = [(why, "dim")] if narrow and why else [state, (f" · {why}" if why else "", "dim")]
    rows: list[RenderableType] = [SplitRow(name, close), line(indent, "  ", *said)]
    for issue in task.issues[:_ISSUES_SHOWN]:
        text = (f" {issue.text}", "dim")
        rows.append(line(indent, "  ", state_icon(issue.state), " ", issue.ticket, text))
    if more := len(task.issues[_ISSUES_SHOWN:]):
        rows.append(line(indent, (f"    and {more} more", "dim")))
    return Group(*rows)


def health(follow: FollowData) -> Text:
    if follow.stopped:
        return Text("■ stopped", "red")
    if follow.trouble:
        return Text("✗ trouble", "red")
    return Text("✓ healthy", "green") if follow.last_read else Text("○ not read yet", "dim")


def details(task: TaskData, lead: str, follows: tuple[FollowData, ...]) -> RenderableType:
    about = facts(
        ("State", state_words(task.state)),
        ("", task.why),
        ("Note", task.note if task.note != task.why else ""),
        ("Ticket", task.ticket),
        ("Lead", lead),
        ("Agent", " · ".join(filter(None, [task.provider, task.profile]))),
        ("Model", task.model),
        ("Rights", task.permission),
        ("Where", task.where),
        ("Cost", None if task.cost is None else f"${task.cost:,.2f}"),
        ("Id", task.id),
    )
    issues = [
        hanging(line(state_icon(issue.state), " "), linked(f"{issue.ticket} {issue.text}"))
        for issue in task.issues
    ]
    sections: dict[str, list[RenderableType]] = {
        "Attributes": [facts(*task.attrs.items())] if task.attrs else [],
        "Issues": [*issues],
        "Following": list(map(_follow, follows)),
    }
    parts = [Group(Text(), heading(name), *rows) for name, rows in sections.items() if rows]
    return Group(about, *parts)


def _follow(follow: FollowData) -> RenderableType:
    why = [Text(follow.trouble, "red")] if follow.trouble else []
    return Group(linked(follow.topic), hanging(Text("  "), Group(health(follow), *why)))
