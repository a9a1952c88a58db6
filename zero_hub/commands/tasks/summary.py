"""`zero summary`: where things stand after an absence."""

import time
from typing import Annotated

import msgspec
from msgspec.structs import asdict

from zero_hub.api import Effect, Option, Result, command, counted, parse_duration
from zero_hub.board.pull_view import PullView
from zero_hub.board.row_text import SUMMARY_HEADINGS, Group, Span, dollars
from zero_hub.budgets.ledger import Ledger, Total
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.streams import styled_result
from zero_hub.operations.board import Board, BoardRow, by_group

_PIPED_WIDTH = 400


@command("summary", Effect.READ)
def summary(
    caller: BaseCaller,
    board: Board,
    ledger: Ledger,
    since: Annotated[str, Option(metavar="TIME", help="How far back, such as 90m or 2d.")] = "8h",
) -> Result:
    """Say what needs you and why, what is ready, what merged, what goes on, and the cost.

    --since limits what merged or finished, and the cost. The rest is how things stand now.
    """
    now = board.clock.now()
    start = now - parse_duration(since)
    groups, cost = by_group(board.rows(board.tasks.all())), ledger.total(start)
    merged = _merged(board, start)
    with_merge = {row.id for row in merged}
    data = {
        "needsYou": groups[Group.NEEDS_YOU],
        "ready": groups[Group.READY],
        "stalled": groups[Group.STALLED],
        "merged": merged,
        "done": [
            row
            for row in groups[Group.DONE]
            if (row.ended_at or 0) >= start and row.id not in with_merge
        ],
        "going": groups[Group.WORKING] + groups[Group.WAITING],
    }
    other_cards = [ask.id for ask in board.inbox.open_asks() if ask.replies and not ask.task]

    def text(colour: bool) -> str:
        from zero_hub.board.layout import as_text, section_lines

        width = caller.width or _PIPED_WIDTH
        sections = [
            section_lines(SUMMARY_HEADINGS[name], rows, now, width)
            for name, rows in data.items()
            if rows
        ]
        began = time.strftime(
            "%a %H:%M" if now - start < 6 * 86400 else "%d %b", time.localtime(max(start, 0))
        )
        head: list[list[Span]] = [[(f"Since {began}: {len(merged):,} merged, {_spent(cost)}.", "")]]
        if other_cards:
            head.append(
                [(f"`zero list` has {counted(len(other_cards), 'ask')} from outside.", "red")]
            )
        elif not (data["needsYou"] or data["ready"] or data["stalled"]):
            head.append([("Nothing needs you.", "green")])
        return as_text([head, *sections], colour=colour)

    whole = {"since": start, "cost": asdict(cost), **data, "otherAsks": other_cards}
    return styled_result(caller, whole, text)


def _merged(board: Board, start: float) -> list[BoardRow]:
    """A row for each pull request, newest first, with its title and the time of its merge."""
    return [
        msgspec.structs.replace(
            board.row(own.task),
            pull=msgspec.convert(pull, PullView, from_attributes=True),
            reason=pull.title,
            ended_at=own.ended,
        )
        for own in sorted(board.ownerships.all(), key=lambda own: -own.ended)
        if own.ended >= start and own.task in board.tasks
        if (pull := board.ownerships.pull(own)) and pull.state == "merged"
    ]


def _spent(total: Total) -> str:
    return f"{'about ' if total.estimated else ''}{dollars(total.cost)} spent"
