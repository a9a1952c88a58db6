import contextlib
import json
import sqlite3
from itertools import product
from types import SimpleNamespace

from zero_hub.api.agents import Spent, Usage
from zero_hub.budgets.ledger import Ledger, Total
from zero_hub.relay.home import Home
from zero_hub.store.database import Store
from zero_hub.testing import wait_for

DAY = 86400


def test_a_total_that_falls_takes_nothing_back(hub, spender):
    task = spender.spawn()
    for total in (0.00054, 0.00162, 0.00162, 0.00054):
        spender.report(task, Usage(total, round(total / 0.00054) * 107))
    wait_for(lambda: hub.data("cost")["total"]["tokens"] == 428)
    assert hub.row(task)["cost"] == 0.00216


def test_cost_is_shown_by_day_task_and_provider(hub, spender):
    assert hub.ok("cost") == "Nothing was spent in the last 7d."
    old = spender.spawn("--label", "old")
    spender.spend(old, 4)
    hub.ok("delete", old, "--confirm")
    hub.advance(2 * DAY)
    new = spender.spawn("--label", "new", "--budget", "5")
    spender.report(new, Spent(1, 900, estimated=True))
    wait_for(lambda: hub.row(new)["cost"])
    assert (hub.row(new)["costEstimated"], hub.row(new)["budget"]) == (True, 5)
    lines = [" ".join(line.split()) for line in hub.ok("cost").split("\n")]
    assert lines[0] == "~$5.00 in the last 7d, for 1,000 tokens."
    assert f"{old} (deleted) $4.00 {'█' * 16}" in lines
    assert f"{new} new ~$1.00 ████ $1.00 of $5.00" in lines
    assert f"recorder ~$5.00 {'█' * 16}" in lines
    assert [day["cost"] for day in hub.data("cost")["days"]] == [4, 1]
    assert [task["id"] for task in hub.data("cost", "--since", "8h")["tasks"]] == [new]
    assert hub.data("cost", "--since", "999d")["total"]["cost"] == 5


def test_a_title_is_charged_to_its_task(hub, spender):
    hub.configure(tasks={"auto_title": True})
    hub.agent.script = lambda turn: turn.host.report(Usage(0.25)) or "A title\n[zero: waiting]"
    task = spender.spawn()
    wait_for(lambda: hub.row(task)["label"] == "A title")
    assert hub.data("cost")["tasks"][0]["cost"] == hub.row(task)["cost"] == 0.5


def test_the_totals_of_an_older_store_carry_over(hub, spender):
    lead = spender.spawn()
    worker = spender.spawn(task=lead)
    deepest = spender.spawn(task=worker)
    path = hub.inside(lambda services: services[Home].store)
    hub.stop()
    with contextlib.closing(sqlite3.connect(path)) as store, store:
        for task, cost in [(lead, 1.5), (worker, 2), (deepest, 2)]:
            old = json.dumps({"cost": cost, "tokens": 1000})
            store.execute("UPDATE tasks SET data = json_patch(data, ?) WHERE id = ?", [old, task])
        store.executescript("DROP TABLE costs; DROP TABLE hourly_costs; DROP TABLE raised_days;")
        store.execute("DELETE FROM _sqlite_migrations WHERE name LIKE '%costs%'")
    hub.start()
    assert hub.data("cost")["total"] == {"cost": 5.5, "tokens": 3000, "estimated": False}
    hub.ok("set", lead, "--budget", "9")
    assert not spender.is_held(lead)
    spender.report(lead, Usage(1.75))
    wait_for(lambda: hub.row(lead)["cost"] == 1.75)
    shown = {task["id"]: task for task in hub.data("cost")["tasks"]}
    assert shown[lead]["budget"] == {"limit": 9, "spent": 5.75}


def test_a_span_counts_each_of_its_minutes_once_wherever_the_hours_fall(tmp_path):
    minutes = [0, 1, 59, 60, 60, 61, 90, 119, 120, 121, 179, 180, 200]
    with contextlib.closing(Store(tmp_path / "hub.db")) as store:
        ledger = Ledger(store, SimpleNamespace(now=(minute * 60 for minute in minutes).__next__))
        for place in range(len(minutes)):
            ledger.add("t_1", "claude", Spent(2**place, 1))
        for start, end in product([*minutes, 30, 240], repeat=2):
            inside = [2**place for place, minute in enumerate(minutes) if start <= minute < end]
            assert ledger.total(start * 60, end * 60) == Total(sum(inside), len(inside))
        assert ledger.by_task(90 * 60) == {"t_1": ledger.total(90 * 60)}
