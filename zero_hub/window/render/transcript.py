"""The entries of a conversation."""

import time

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from zero_hub.plurals import counted
from zero_hub.window.model import EntryData, MessageData, TableData
from zero_hub.window.render import tool_calls
from zero_hub.window.render.primitives import (
    STATES,
    SplitRow,
    barred,
    hanging,
    line,
    linked,
    pill,
    state_named,
)

_FOLDED_CHARACTERS = 8_000
_FOLDED_ROWS = 30
_MOST_COLUMNS = 16
_RISKS = {"low": "green", "medium": "yellow", "high": "red"}
_GAP = Text()


def render_markdown(text: str) -> RenderableType:
    from zero_hub.window.render.markdown import Markdown

    return Markdown(text)


def entry(shown: EntryData, unfolded: bool, gap: bool, folder: str = "") -> RenderableType:
    body = tool_calls.call(shown.call, folder, unfolded) if shown.call else _body(shown, unfolded)
    return Group(*([_GAP] if gap else []), body)


def draft(text: str, working: bool) -> RenderableType:
    doing = line(("● ", "blue"), ("writing…" if text else "working…", "dim"))
    return Group(*[_GAP, render_markdown(text)] if text else [], *[_GAP, doing] if working else [])


def earlier_calls(count: int, failed: int, gap: bool) -> RenderableType:
    said = line((f"▸ {counted(count, 'earlier tool call')}", "dim"))
    return Group(
        *([_GAP] if gap else []), said.append(f", {failed} failed" if failed else "", "red")
    )


def message_line(message: MessageData) -> Text:
    text = message.text[:300]
    if message.kind == "person":
        return line(("draft · " if message.draft else "", "yellow"), text)
    return line(message.title, ": " if message.title and text else "", (text, "dim"))


def _body(shown: EntryData, unfolded: bool) -> RenderableType:
    if shown.table:
        return _table(shown.table, unfolded)
    if shown.kind == "wake-up":
        return _wake_up(shown, unfolded)
    text = shown.text if unfolded else shown.text[:_FOLDED_CHARACTERS]
    rest = _left_out(len(shown.text) - len(text), "more character")
    if shown.kind == "person":
        return _from_person(shown, text, rest)
    if shown.kind == "said":
        ending = [line((f"— {shown.ending}", "dim"))] if shown.ending else []
        return Group(*[render_markdown(text)] if text else [], *rest, *ending)
    return hanging(Text("! ", "bold yellow"), Group(linked(text, "yellow"), *rest))


def _from_person(shown: EntryData, text: str, rest: list[Text]) -> RenderableType:
    head = SplitRow(Text("You", "bold blue"), _clock(shown))
    return barred(Group(head, linked(text), *rest), "blue")


def _wake_up(shown: EntryData, unfolded: bool) -> RenderableType:
    """Folded, a line for each cause. Unfolded, the very text that the agent got."""
    words = "\n\n".join(cause.text for cause in shown.causes if cause.kind == "person")
    others = [cause for cause in shown.causes if cause.kind != "person"]
    topics = ", ".join(dict.fromkeys(cause.topic for cause in others if cause.topic))
    title = line(("Sent along" if words else "Wake-up", "bold magenta"), (f"  {topics}", "dim"))
    head = SplitRow(title, Text() if words else _clock(shown))
    if unfolded:
        return barred(Group(head, linked(shown.text)), "magenta")
    rows = [line(("• ", "magenta"), message_line(cause)) for cause in others]
    rows += [line(("▸ and more", "dim"))] if shown.more else []
    gist = rows or [line(shown.text[:300], style="dim")]
    mine = [_from_person(shown, words[:_FOLDED_CHARACTERS], [])] if words else []
    return Group(*mine, barred(Group(head, *gist), "magenta"))


def _table(table: TableData, unfolded: bool) -> RenderableType:
    grid = Grid(box=box.ROUNDED, border_style="dim", header_style="bold")
    columns = table.columns[:_MOST_COLUMNS]
    for name in columns:
        grid.add_column(Text(name), overflow="fold")
    rows = table.rows if unfolded else table.rows[:_FOLDED_ROWS]
    for row in rows:
        grid.add_row(*map(cell, columns, row))
    rest = _left_out(len(table.rows) - len(rows), "more row")
    if more := len(table.columns) - len(columns):
        rest.append(Text(f"{counted(more, 'more column')}; copying the table gives all.", "dim"))
    return Group(Text(table.title, "bold"), grid, *rest)


def cell(column: str, words: str) -> Text:
    if "risk" in column.lower() and words.lower() in _RISKS:
        return pill(words, _RISKS[words.lower()])
    state = state_named(words)
    return pill(words, STATES[state][1]) if state else linked(words)


def _left_out(count: int, thing: str) -> list[Text]:
    return [line((f"▸ {counted(count, thing)}", "dim"))] if count else []


def _clock(shown: EntryData) -> Text:
    at = time.localtime(shown.at)
    today = at[:3] == time.localtime()[:3]
    return Text(time.strftime("%H:%M" if today else "%d %b %H:%M", at), "dim")
