"""Cost at a limit beside a tenth of it, and how quickly input past it is refused."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import report
from tests.support.feed import Feed
from zero_hub import limits
from zero_hub.testing import Hub

Work = Callable[[Hub, Feed, str, int], object]


def _message(hub: Hub, feed: Feed, task: str, size: int) -> None:
    hub.ok("send", task, "word\n" * (size // 5))
    hub.ok("wait", task)


def _table(hub: Hub, feed: Feed, task: str, size: int) -> None:
    table = {"title": "T", "columns": ["c"] * 10, "rows": [["cell"] * 10] * (size // 10 - 1)}
    hub.ok("table", stdin=json.dumps(table), task=task)


def _events(hub: Hub, feed: Feed, task: str, size: int) -> None:
    for number in range(size):
        feed.post(str(number), body="Words", subject=f"comment/{number}")
    hub.news(task)


def _follows(hub: Hub, feed: Feed, task: str, size: int) -> None:
    topics = [f"feed:{number}" for number in range(size - 1)]
    hub.ok("follow", *topics, task=task)
    for topic in topics:
        feed.post("news", topic=topic)
    hub.news(task)


def _asks(hub: Hub, feed: Feed, task: str, size: int) -> None:
    for _ in range(size):
        hub.ok("ask", "Which?", "--async", task=task)
    hub.ok("list")


def _waiting(hub: Hub, feed: Feed, task: str, size: int) -> None:
    hub.ok("pause", task)
    for _ in range(size):
        hub.ok("notify", task, "News")
    hub.ok("unpause")
    hub.ok("wait", task)


def _tasks(hub: Hub, feed: Feed, task: str, size: int) -> None:
    for _ in range(size - 1):
        hub.ok("spawn")
    hub.ok("tasks")


def _seconds(work: Work, size: int) -> float:
    """Quick work is the median of five runs, as one pause of the machine would be most of it."""
    first = _once(work, size)
    if first > 0.5:
        return first
    return statistics.median([first, *(_once(work, size) for _ in range(4))])


def _once(work: Work, size: int) -> float:
    with tempfile.TemporaryDirectory() as root:
        feed = Feed()
        hub = Hub(Path(root), {"feed": feed})
        hub.configure(wake={"settle_seconds": 0})
        hub.start()
        try:
            task = hub.spawn("x", "--follow", "feed:a")
            start = time.perf_counter()
            work(hub, feed, task, size)
            return time.perf_counter() - start
        finally:
            hub.stop()


def run() -> None:
    cases: list[tuple[str, Work, int]] = [
        ("characters in a message", _message, limits.MESSAGE_CHARACTERS),
        ("cells in a table", _table, limits.TABLE_CELLS),
        ("events in a batch", _events, limits.EVENTS_IN_A_BATCH),
        ("follows", _follows, limits.FOLLOWS_FOR_A_TASK),
        ("open asks", _asks, limits.OPEN_ASKS),
        ("waiting messages", _waiting, limits.WAITING_MESSAGES),
        ("tasks", _tasks, limits.TASKS_IN_USE),
    ]
    for what, work, limit in cases:
        tenth, whole = _seconds(work, limit // 10), _seconds(work, limit)
        figure = f"{whole:.2f} s, {whole / tenth:.1f} × a tenth"
        report(f"{limit:,} {what}", figure, "about 10 ×", whole / tenth <= 15)
    refusals: dict[str, Work] = {
        "message": lambda hub, feed, task, size: hub.fails("send", task, "x" * size),
        "table": lambda hub, feed, task, size: hub.fails("table", stdin=b"[" * size, task=task),
    }
    for what, work in refusals.items():
        report(f"Refusing a {what} of 50 MB", f"{_seconds(work, 50_000_000) * 1000:.0f} ms")
