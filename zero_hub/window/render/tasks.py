"""A task, as a row of the sidebar and in full."""

from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.text import Text

from zero_hub.board.pull_view import PullView
from zero_hub.board.row_text import UNREAD, Span, cells, dollars, pull_spans, size_spans
from zero_hub.window.model import FollowData, TaskData
from zero_hub.window.render.primitives import (
    SplitRow,
    facts,
    hanging,
    heading,
    line,
    link,
    linked,
    on_click,
    state_icon,
    state_words,
)

_ISSUES_SHOWN = 6


@dataclass
class _PullRow:
    """A pull request's status matters more than its size, which is shown if there is room."""

    status: Text
    size: Text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        fits = self.status.cell_len + self.size.cell_len < options.max_width
        yield SplitRow(self.status, self.size if fits else Text())


def spaced(*parts: list[Span]) -> Text:
    """The cells that are not empty, in one row."""
    return line(Text("  ").join(Text.assemble(*part) for part in parts if part))


def group_heading(name: Span, count: int, gap: bool) -> RenderableType:
    said = line((name[0], f"bold {name[1]}"), (f" {count}", "dim"))
    return Group(Text(), said) if gap else said


def height(task: TaskData) -> int:
    return 2 + (task.pull is not None) + min(len(task.issues), _ISSUES_SHOWN + 1)


def row(task: TaskData, depth: int, unread: bool, now: float) -> RenderableType:
    """The board's row, folded to the sidebar's width."""
    indent, parts = "  " * depth, cells(task, now)
    branch = (indent[2:] + ("└ " if depth else ""), "dim")
    ((label, _),) = parts.label
    name = line(branch, icon(task), " ", (label, "bold" if unread else ""))
    queued = (f"+{task.queued} " if task.queued else "", "cyan")
    close = line(queued, line(UNREAD, " ") if unread else "", ("✕", "dim"))
    close.stylize(on_click("close_clicked", task.id), -1)
    echoes = any(task.why.startswith(f"{each.ticket} ") for each in task.issues[:_ISSUES_SHOWN])
    why = task.why if task.why and not echoes else task.ticket
    rows: list[RenderableType] = [SplitRow(name, close)]
    if task.pull:
        rows.append(_PullRow(line(indent, "  ", *parts.pull), spaced(parts.size)))
    said = line(indent, "  ", (why or task.state.replace("-", " "), "dim"))
    rows.append(SplitRow(said, line(*parts.cost, " " if parts.cost else "", *parts.age)))
    for issue in task.issues[:_ISSUES_SHOWN]:
        text = (f" {issue.text}", "dim")
        rows.append(line(indent, "  ", state_icon(issue.state), " ", issue.ticket, text))
    if more := len(task.issues[_ISSUES_SHOWN:]):
        rows.append(line(indent, (f"    and {more} more", "dim")))
    return Group(*rows)


def health(follow: FollowData) -> Text:
    """Nothing while it can be read: a green mark would be taken for its pull request's."""
    if follow.stopped:
        return Text("■ stopped", "red")
    return Text("✗ cannot be read", "red") if follow.trouble else Text()


def pull_summary(follow: FollowData) -> Text:
    return Text.assemble(*pull_spans(follow.pull)) if follow.pull else Text()


def pull_details(pull: PullView) -> RenderableType:
    size = line(*size_spans(pull.additions, pull.deletions))
    blockers = [hanging(Text("• ", "dim"), Text(blocker.text)) for blocker in pull.blockers]
    return Group(
        *([Text(pull.title)] if pull.title else []),
        Text.assemble(*pull_spans(pull), (" · ready to merge" if pull.ready else "", "green")),
        *blockers,
        line(size, (f" into {pull.base_branch}", "dim")),
        line((pull.url.partition("://")[2], link(pull.url))),
    )


def details(
    task: TaskData, lead: str, branch: str, where: str, follows: tuple[FollowData, ...]
) -> RenderableType:
    estimated = ", estimated" if task.cost_estimated else ""
    about = facts(
        ("State", state_words(task.state)),
        ("", task.why),
        ("Note", task.note if task.note != task.why else ""),
        ("Ticket", task.ticket),
        ("Lead", lead),
        ("Agent", " · ".join(filter(None, [task.provider, task.profile]))),
        ("Model", task.model),
        ("Rights", task.permission),
        ("Branch", branch),
        ("Where", where),
        ("Cost", None if task.cost is None else f"{dollars(task.cost)}{estimated}"),
        ("Id", task.id),
    )
    issues = [
        hanging(line(state_icon(issue.state), " "), linked(f"{issue.ticket} {issue.text}"))
        for issue in task.issues
    ]
    sections: dict[str, list[RenderableType]] = {
        "Pull request": [pull_details(task.pull)] if task.pull else [],
        "Attributes": [facts(*task.attrs.items())] if task.attrs else [],
        "Issues": [*issues],
        "Following": [_follow(each) for each in follows if health(each) or not _is_own(each, task)],
    }
    parts = [Group(Text(), heading(name), *rows) for name, rows in sections.items() if rows]
    return Group(about, *parts)


def _follow(follow: FollowData) -> RenderableType:
    notes = [pull_summary(follow), health(follow), Text(follow.trouble, "red")]
    return Group(linked(follow.topic), *(hanging(Text("  "), note) for note in notes if note))


def _is_own(follow: FollowData, task: TaskData) -> bool:
    return bool(follow.pull and task.pull and follow.pull.url == task.pull.url)


def icon(task: TaskData) -> Text:
    if task.group == "needs-you" and task.state in ("waiting", "replied"):
        return state_icon("needs-you")
    return state_icon("done" if task.group in ("ready", "done") else task.state)
