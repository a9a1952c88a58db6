"""The board and the summary, as text for a narrow screen."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from zero_hub.api import counted, one_line
from zero_hub.board.row_text import HEADINGS, dollars
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.host.secrets import Secrets
from zero_hub.notifications.outbox import NoticeKind, Outbox
from zero_hub.notifications.pairings import Pairings
from zero_hub.notifications.time_of_day import last_occurrence

_SUMMARY_HEADINGS = {
    "needsYou": "Needs you",
    "ready": "Ready to merge",
    "stalled": "Stalled",
    "merged": "Merged",
    "done": "Done",
    "going": "Still going",
}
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
    evaluate: Callable[[list[str]], Awaitable[Any]]
    """Gives a command's `--json` data."""

    async def board(self) -> str:
        rows = (await self.evaluate(["tasks"]))["tasks"]
        sections = [
            self._section(heading, [row for row in rows if row["group"] == group])
            for group, (heading, _) in HEADINGS.items()
        ]
        return "\n\n".join(filter(None, sections)) or "There are no tasks."

    async def summary(self, hours: int = 8) -> str:
        data = await self.evaluate(["summary", "--since", f"{hours}h"])
        spent = f"{'about ' if data['cost']['estimated'] else ''}{dollars(data['cost']['cost'])}"
        head = f"In the last {hours} hours: {len(data['merged']):,} merged, {spent} spent."
        if data["otherAsks"]:
            head += f"\n`zero list` has {counted(len(data['otherAsks']), 'ask')} from outside."
        elif not (data["needsYou"] or data["ready"] or data["stalled"]):
            head += "\nNothing needs you."
        sections = [self._section(title, data[name]) for name, title in _SUMMARY_HEADINGS.items()]
        return "\n\n".join(filter(None, [head, *sections]))

    async def send_summaries(self) -> None:
        while True:
            for route in self.pairings.paired():
                if self._is_due(route.name):
                    self.outbox.add(route, NoticeKind.SUMMARY, "Summary", await self.summary(24))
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

    def _section(self, heading: str, rows: list[Any]) -> str:
        lines = [
            one_line(self.secrets.redact(f"• {row['label']}: {row['reason']}"), 140).rstrip(":")
            for row in rows[:_ROWS_IN_A_SECTION]
        ]
        if rest := len(rows) - len(lines):
            lines.append(f"• and {rest:,} more")
        return "\n".join([heading, *lines]) if rows else ""
