"""`zero summary`: where things stand after an absence."""

import time
from typing import Annotated

from msgspec.structs import asdict

from zero_hub.api import Effect, Option, Result, command, parse_duration
from zero_hub.board.row_text import SUMMARY_HEADINGS, Span
from zero_hub.budgets.ledger import Ledger
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.streams import styled_result
from zero_hub.operations.board import Board
from zero_hub.operations.summary import summarize

_PIPED_WIDTH = 400


@command("summary", Effect.READ)
def summary(
    caller: BaseCaller,
    board: Board,
    ledger: Ledger,
    since: Annotated[str, Option(metavar="TIME", help="How far back, such as 90m or 2d.")] = "8h",
    every: Annotated[bool, Option("--all", help="List every task of a long section.")] = False,
) -> Result:
    """Say what needs you and why, what is ready, what merged, what goes on, and the cost.

    --since limits what merged or finished, and the cost. The rest is how things stand now.
    """
    now = board.clock.now()
    start = now - parse_duration(since)
    found = summarize(board, ledger, start)

    def text(colour: bool) -> str:
        from zero_hub.board.layout import as_text, section_lines

        width = caller.width or _PIPED_WIDTH
        sections = [
            section_lines(
                SUMMARY_HEADINGS[name], rows, now, width, "" if every else "zero summary --all"
            )
            for name, rows in found.sections.items()
            if rows
        ]
        began = time.strftime(
            "%a %H:%M" if now - start < 6 * 86400 else "%d %b", time.localtime(max(start, 0))
        )
        head: list[Span] = [(f"Since {began}: {found.totals}.", ""), *found.remarks]
        return as_text([[[each] for each in head], *sections], colour=colour)

    whole = {
        "since": start,
        "cost": asdict(found.cost),
        **found.sections,
        "otherAsks": found.other_asks,
    }
    return styled_result(caller, whole, text)
