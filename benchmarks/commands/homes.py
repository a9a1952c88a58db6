"""A home as it is after months of heavy use."""

import time
from pathlib import Path

import msgspec

from zero_hub.api import Permission
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.asks.model import Ask
from zero_hub.relay.home import Home
from zero_hub.store.database import Store
from zero_hub.tasks.model import Note, Task
from zero_hub.testing import Daemon

TASKS = 1000
EVENTS = 1_000_000
ASKS = 10_000
COSTS = 250_000
"""Two agents have worked day and night for three months."""
OLDEST = "t_000000"
"""A lead. Like every task, it has had 1,000 events in 100 turns, and has asked 10 questions."""


def large_home(root: Path) -> Daemon:
    """Written straight into the store: routing a million events would take minutes."""
    hub = Daemon(root)
    home = Home(str(hub.home))
    home.create()
    store, now = Store(Path(home.store)), time.time()
    tasks = [
        Task(
            f"t_{n:06}",
            f"Fix the flaky test number {n}",
            "quiet",
            str(hub.folder),
            Permission.UNRESTRICTED,
            now,
            session=f"{n:036}",
            lead=f"t_{n - n % 5:06}" if n % 5 else None,
            note=Note("Waiting for a review", waiting=True),
            ended_at=now,
        )
        for n in range(TASKS)
    ]
    card, answer = Card(AskKind.QUESTION, "Which of the two?"), Answer(AskState.ANSWERED, "Both.")
    asks = [
        Ask(f"a_{n:08}", card, now, task.id, task.label, answer=answer, closed=now)
        for n, task in enumerate(tasks * (ASKS // TASKS))
    ]
    with store.transaction():
        rows = [(ask.id, ask.detailed_state, msgspec.json.encode(ask).decode()) for ask in asks]
        store.execute_many("INSERT INTO asks VALUES (?, ?, ?)", rows)
        rows = [(task.id, msgspec.json.encode(task).decode()) for task in tasks]
        store.execute_many("INSERT INTO tasks VALUES (?, ?)", rows)
        store.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) "
            "INSERT INTO events "
            "(epoch, key, topic, source, at, text, body, author, url, ref, trusted) "
            "SELECT 'old', printf('%07d', i), 'topic', 'gone', ?, 'A comment', "
            "'Please rename this, and add a test.', 'ann', '', '', 1 FROM n",
            *(EVENTS, now),
        )
        store.execute(
            "INSERT INTO mailbox (task, kind, fate, at, due, peer, event, delivery, tries) "
            "SELECT printf('t_%06d', id / ?), 'event', 'delivered', at, at, topic, id, "
            "printf('d_%07d', id / 10), 1 FROM events",
            EVENTS // TASKS + 1,
        )
        store.execute(
            "INSERT INTO transcript (task, at, kind, text) "
            "SELECT task, at, iif(id % 10, 'said', 'wake-up'), 'A comment, and its answer.' "
            "FROM mailbox WHERE id % 5 = 0"
        )
        store.execute(
            "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < ?) "
            "INSERT INTO costs SELECT ? - i / 2, printf('t_%06d', i / 200 % 500 * 2 + i % 2), "
            "'quiet', 0.04, 30000, 0 FROM n",
            *(COSTS - 1, int(now // 60)),
        )
        store.execute(
            "INSERT INTO hourly_costs SELECT minute / 60 * 60, task, provider, sum(cost), "
            "sum(tokens), 0 FROM costs GROUP BY 1, 2, 3"
        )
    store.close()
    return hub
