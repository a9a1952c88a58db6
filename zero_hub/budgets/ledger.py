"""What each task spent with each provider, minute by minute. Nothing is ever taken out."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from zero_hub.api.agents import Spent
from zero_hub.clock import Clock
from zero_hub.store.database import Store


@dataclass(frozen=True, slots=True)
class Total:
    cost: float = 0
    """In US dollars."""
    tokens: int = 0
    estimated: bool = False
    """Whether any of the cost was worked out from tokens."""


def day_of(at: float) -> date:
    """By this computer's time zone."""
    return datetime.fromtimestamp(at, UTC).astimezone().date()


def start_of(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


class Ledger:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self._day_totals: dict[date, Total] = {}
        """Today's total, which the scheduler asks for at every change."""

    def add(self, task: str, provider: str, spent: Spent) -> None:
        with self._store.transaction():
            self._store.execute(
                "INSERT INTO costs VALUES (?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (minute, task, provider) DO UPDATE SET cost = cost + excluded.cost, "
                "tokens = tokens + excluded.tokens, estimated = max(estimated, excluded.estimated)",
                *(_minute(self._clock.now()), task, provider),
                *(spent.cost, spent.tokens, spent.estimated),
            )
            self._day_totals.clear()
            self._store.on_rollback(self._day_totals.clear)

    def total(self, since: float = 0) -> Total:
        return self._grouped("NULL", since).get(None, Total())

    def today(self) -> Total:
        day = day_of(self._clock.now())
        if day not in self._day_totals:
            self._day_totals.clear()
            self._day_totals[day] = self.by_day(start_of(day)).get(day, Total())
        return self._day_totals[day]

    def by_task(self, since: float = 0) -> dict[str, Total]:
        """Each task's own cost, dearest first. Deleted tasks are among them."""
        return self._grouped("task", since)

    def by_provider(self, since: float = 0) -> dict[str, Total]:
        return self._grouped("provider", since)

    def by_day(self, since: float = 0) -> dict[date, Total]:
        """The days on which anything was spent, oldest first."""
        days: dict[date, Total] = {}
        # Every time zone's midnight falls on a quarter of an hour.
        for quarter, more in sorted(self._grouped("minute / 15", since).items()):
            day = day_of(quarter * 15 * 60)
            so_far = days.get(day, Total())
            days[day] = Total(
                round(so_far.cost + more.cost, 9),
                so_far.tokens + more.tokens,
                so_far.estimated or more.estimated,
            )
        return days

    def has_cost_from(self, provider: str) -> bool:
        query = "SELECT 1 FROM costs WHERE provider = ? AND cost > 0 LIMIT 1"
        return self._store.execute(query, provider).fetchone() is not None

    def _grouped(self, key: str, since: float) -> dict[Any, Total]:
        rows = self._store.execute(
            f"SELECT {key}, round(sum(cost), 9), total(tokens), max(estimated) FROM costs "
            "WHERE minute >= ? GROUP BY 1 ORDER BY 2 DESC, 3 DESC",
            _minute(since),
        )
        return {name: Total(cost, int(tokens), bool(guess)) for name, cost, tokens, guess in rows}


def _minute(at: float) -> int:
    return int(max(at, 0) // 60)
