"""The board and the summary, as text for a narrow screen."""

from dataclasses import dataclass

from zero_hub.api import one_line
from zero_hub.board.row_text import HEADINGS, SUMMARY_HEADINGS
from zero_hub.budgets.ledger import Ledger
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.host.secrets import Secrets
from zero_hub.notifications.outbox import NoticeKind, Outbox
from zero_hub.notifications.pairings import Pairings
from zero_hub.notifications.time_of_day import last_occurrence
from zero_hub.operations.board import Board, BoardRow, by_group
from zero_hub.operations.summary import summarize

_ROWS_IN_A_SECTION = 10
_LATEST_SUMMARY_SECONDS = 6 * 3600
"""How late a summary may still go out, after a sleep or a stop."""


@dataclass
class Reports:
    clock: Clock
    config: Config
    secrets: Secrets
    pairings: Pairings
    outbox: Outbox
    board: Board
    ledger: Ledger

    def tasks(self) -> str:
        groups = by_group(self.board.rows(self.board.tasks.unarchived()))
        sections = [self._section(HEADINGS[g][0], rows[::-1]) for g, rows in groups.items() if rows]
        return "\n\n".join(sections) or "There are no tasks."

    def summary(self, hours: int = 8) -> str:
        found = summarize(self.board, self.ledger, self.clock.now() - hours * 3600)
        head = [f"In the last {hours} hours: {found.totals}.", *(text for text, _ in found.remarks)]
        sections = [
            self._section(SUMMARY_HEADINGS[name][0], rows)
            for name, rows in found.sections.items()
            if rows
        ]
        return "\n\n".join(["\n".join(head), *sections])

    async def send_summaries(self) -> None:
        while True:
            for route in self.pairings.paired():
                if self._is_due(route.name):
                    self.outbox.add(route, NoticeKind.SUMMARY, "Summary", self.summary(24))
                    self.outbox.save()
                    self.pairings.record(route.name, summary_at=self.clock.now())
            wake_at = self.clock.now() + 2 if self.pairings.paired() else None
            await self.pairings.changed.wait(wake_at)

    def _is_due(self, name: str) -> bool:
        at, now = self.config.core.phone.summary_at, self.clock.now()
        last = self.pairings.progress_of(name).summary_at
        return at is not None and last_occurrence(at, now) > max(
            last, now - _LATEST_SUMMARY_SECONDS
        )

    def _section(self, heading: str, rows: list[BoardRow]) -> str:
        lines = [
            one_line(self.secrets.redact(f"• {row.label}: {row.reason}"), 140).rstrip(":")
            for row in rows[:_ROWS_IN_A_SECTION]
        ]
        if rest := len(rows) - len(lines):
            lines.append(f"• and {rest:,} more")
        return "\n".join([heading, *lines])
