"""What each task spent with each provider, minute by minute. Nothing is ever taken out."""

from datetime import UTC, date, datetime, time, timedelta

import msgspec

from zero_hub.api.agents import Spent
from zero_hub.clock import Clock
from zero_hub.store.database import Store

_SUMS = "total(cost), total(tokens), max(estimated)"
_ROWS = """(
    SELECT * FROM costs WHERE minute >= ? AND minute < ?
    UNION ALL SELECT * FROM hourly_costs WHERE minute >= ? AND minute < ?
    UNION ALL SELECT * FROM costs WHERE minute >= ? AND minute < ?
)"""
"""The rows of a `_span`: its whole hours, and the minutes on each side of them."""
_FAR_FUTURE = 2.0**50


class Total(msgspec.Struct, frozen=True):
    cost: float = 0
    """In US dollars."""
    tokens: int = 0
    estimated: bool = False
    """Whether any of the cost was worked out from tokens."""

    def __add__(self, other: "Total") -> "Total":
        cost = round(self.cost + other.cost, 9)
        return Total(cost, self.tokens + other.tokens, self.estimated or other.estimated)


def day_of(at: float) -> date:
    """By this computer's time zone."""
    return datetime.fromtimestamp(at, UTC).astimezone().date()


def start_of(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def end_of(day: date) -> float:
    return start_of(day + timedelta(days=1))


class Ledger:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self._day_totals: dict[date, Total] = {}
        """Today's total, which the scheduler asks for at every change."""

    def add(self, task: str, provider: str, spent: Spent) -> None:
        minute = _minute(self._clock.now())
        with self._store.transaction():
            for table, first in (("costs", minute), ("hourly_costs", minute // 60 * 60)):
                self._store.execute(
                    f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?) "
                    "ON CONFLICT (minute, task, provider) DO UPDATE SET "
                    "cost = cost + excluded.cost, tokens = tokens + excluded.tokens, "
                    "estimated = max(estimated, excluded.estimated)",
                    *(first, task, provider, spent.cost, spent.tokens, spent.estimated),
                )
            self._day_totals.clear()
            self._store.on_rollback(self._day_totals.clear)

    def total(self, since: float = 0, before: float = _FAR_FUTURE) -> Total:
        query = f"SELECT {_SUMS} FROM {_ROWS}"
        return _total(*self._store.execute(query, *_span(since, before)).fetchone())

    def today(self) -> Total:
        day = day_of(self._clock.now())
        if day not in self._day_totals:
            self._day_totals.clear()
            self._day_totals[day] = self.total(start_of(day), end_of(day))
        return self._day_totals[day]

    def by_task(self, since: float = 0) -> dict[str, Total]:
        """Each task's own cost, dearest first. Deleted tasks are among them."""
        return self.by_task_and_provider(since)[0]

    def by_task_and_provider(self, since: float = 0) -> tuple[dict[str, Total], dict[str, Total]]:
        """Both from one pass over the rows."""
        query = f"SELECT task, provider, {_SUMS} FROM {_ROWS} GROUP BY 1, 2"
        tasks: dict[str, Total] = {}
        providers: dict[str, Total] = {}
        for task, provider, *sums in self._store.execute(query, *_span(since, _FAR_FUTURE)):
            total = _total(*sums)
            tasks[task] = tasks[task] + total if task in tasks else total
            providers[provider] = providers.get(provider, Total()) + total
        return _dearest_first(tasks), _dearest_first(providers)

    def by_day(self, since: float = 0) -> dict[date, Total]:
        """The days on which anything was spent, oldest first."""
        days: dict[date, Total] = {}
        following = "SELECT min(minute) * 60 FROM costs WHERE minute >= ?"
        while (first := self._store.execute(following, _minute(since)).fetchone()[0]) is not None:
            since = end_of(day := day_of(first))
            days[day] = self.total(first, since)
        return days

    def has_cost_from(self, provider: str) -> bool:
        query = "SELECT 1 FROM hourly_costs WHERE provider = ? AND cost > 0 LIMIT 1"
        return self._store.execute(query, provider).fetchone() is not None


def _total(cost: float, tokens: float, estimated: int | None) -> Total:
    return Total(round(cost, 9), int(tokens), bool(estimated))


def _dearest_first(totals: dict[str, Total]) -> dict[str, Total]:
    return dict(sorted(totals.items(), key=lambda each: (-each[1].cost, -each[1].tokens)))


def _span(since: float, before: float) -> tuple[int, ...]:
    """The bounds of the three parts of `_ROWS`, in minutes."""
    start, end = _minute(since), _minute(before)
    hours_start = min((start + 59) // 60 * 60, end)
    hours_end = max(end // 60 * 60, hours_start)
    return start, hours_start, hours_start, hours_end, hours_end, end


def _minute(at: float) -> int:
    return int(max(at, 0) // 60)
