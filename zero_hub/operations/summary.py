"""Where things stand after an absence, for `zero summary` and the phone."""

from dataclasses import dataclass

import msgspec

from zero_hub.api import counted
from zero_hub.board.row_text import Group, Span, dollars
from zero_hub.budgets.ledger import Ledger, Total
from zero_hub.operations.board import Board, BoardRow, by_group, pull_view


@dataclass(frozen=True)
class Summary:
    sections: dict[str, list[BoardRow]]
    """By the keys of `SUMMARY_HEADINGS`, in their order."""
    cost: Total
    other_asks: list[str]
    """The open cards that are no task's."""

    @property
    def totals(self) -> str:
        spent = f"{'about ' if self.cost.estimated else ''}{dollars(self.cost.cost)}"
        return f"{len(self.sections['merged']):,} merged, {spent} spent"

    @property
    def remarks(self) -> list[Span]:
        """What the sections alone do not tell."""
        if self.other_asks:
            return [
                (f"`zero list` has {counted(len(self.other_asks), 'ask')} from outside.", "red")
            ]
        pressing = any(self.sections[name] for name in ("needsYou", "ready", "stalled"))
        return [] if pressing else [("Nothing needs you.", "green")]


def summarize(board: Board, ledger: Ledger, start: float) -> Summary:
    """`start` limits what merged or finished, and the cost. The rest is how things stand now."""
    groups = by_group(board.rows(board.tasks.all()))
    merged = _merged(board, start)
    with_merge = {row.id for row in merged}
    sections = {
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
    return Summary(sections, ledger.total(start), other_cards)


def _merged(board: Board, start: float) -> list[BoardRow]:
    """A row for each pull request, newest first, with its title and the time of its merge."""
    return [
        msgspec.structs.replace(
            board.row(own.task),
            pull=pull_view(pull),
            reason=pull.title,
            ended_at=own.ended,
        )
        for own in sorted(board.ownerships.all(), key=lambda own: -own.ended)
        if own.ended >= start and own.task in board.tasks
        if (pull := board.ownerships.pull(own)) and pull.state == "merged"
    ]
