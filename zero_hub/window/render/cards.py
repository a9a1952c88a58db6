"""An ask, as a row of the inbox and as a card."""

from rich.console import Group, RenderableType
from rich.text import Text

from zero_hub.board.row_text import short_duration
from zero_hub.plurals import counted
from zero_hub.window.model import AskData
from zero_hub.window.render.primitives import SplitRow, VerbatimCode, barred, hanging, line, linked
from zero_hub.window.render.transcript import render_markdown

_NAMES = {
    "choice": "question",
    "questions": "question",
    "run": "command",
    "approval": "go-ahead",
    "done": "done?",
    "held": "held text",
    "breaker": "loop",
}
"""Any other kind goes by its own name."""
_COLORS = {"plan": "cyan", "done": "green", "merge": "green", "held": "magenta", "trust": "magenta"}
_SOON_SECONDS = 300


def kind(ask: AskData) -> Text:
    usual = "red" if ask.from_hub else "yellow" if ask.verbs else "blue"
    return Text(_NAMES.get(ask.kind, ask.kind), _COLORS.get(ask.kind, usual))


def time_left(ask: AskData, now: float) -> Text:
    if ask.missed:
        return Text("missed", "red")
    if ask.expires is None:
        return Text()
    left = ask.expires - now
    return Text(
        f"{short_duration(left) if left >= 60 else '<1m'} left",
        "red" if left < _SOON_SECONDS else "dim",
    )


def row(ask: AskData, asker: str, left: Text) -> RenderableType:
    what = kind(ask)
    what.align("left", 11)
    headline = ask.code[:200] if ask.kind == "run" and not ask.title else ask.question
    return SplitRow(line(what, headline, ("" if _about_nobody(ask) else f"  {asker}", "dim")), left)


def card(ask: AskData, asker: str, left: Text) -> RenderableType:
    origin = line(
        ("About " if ask.from_hub else "From ", "dim"),
        asker,
        (" (outside Zero)" if ask.from_outside else "", "dim"),
        (f" · {ask.ticket}" if ask.ticket else "", "dim"),
    )
    rows: list[RenderableType] = [] if _about_nobody(ask) else [SplitRow(origin, left), Text()]
    rows += [Text(ask.title, kind(ask).style)] if ask.title and ask.kind != "held" else []
    rows.append(Text(ask.question, "bold"))
    if ask.body:
        rows.append(linked(ask.body))
    if ask.kind == "plan":
        rows += [Text(), barred(render_markdown(ask.code))]
    elif ask.code:
        rows += [Text(), VerbatimCode(ask.code, "" if ask.kind == "held" else "cyan")]
        lines = ask.code.count("\n") + 1
        notes = [ask.folder and f"in {ask.folder}", lines > 3 and counted(lines, "line")]
        if any(notes):
            rows.append(Text(" · ".join(note for note in notes if note), "dim", overflow="fold"))
    if ask.missed:
        rows += [Text(), Text("This expired. An answer now goes to the agent as a message.", "dim")]
    return Group(*rows, Text())


def _about_nobody(ask: AskData) -> bool:
    return ask.from_hub and not ask.task


def part_question(question: str, number: int, count: int) -> RenderableType:
    return Text.assemble((f"{number} of {count}  ", "dim"), (question, "bold"))


def choice(key: str, label: str, recommended: bool, armed: bool) -> RenderableType:
    words = Text.assemble(
        (label, "bold" if recommended else ""), ("  recommended" if recommended else "", "green")
    )
    cap = Text(f"[{key or ' '}]", "bold blue" if armed else "dim")
    return hanging(line(cap, " "), words)
