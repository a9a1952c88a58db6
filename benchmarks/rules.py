"""A rule's items through random kills of the hub: none may start twice, and none be missed.

Items are labelled while the hub is up and while it is dead, and one in five is labelled again.
What counts is the agents' own log of which task was given which item, and the hub's list of tasks.
"""

import contextlib
import random
import shutil
import time
from collections import Counter
from pathlib import Path

from benchmarks.harness import report, scratch_hub
from zero_hub.testing import Daemon, wait_for

ITEMS, KILLS = 1000, 20


def through_kills(hub: Daemon, items: int, kills: int) -> dict[str, int]:
    chance, labels, log = random.Random(1), hub.folder / "labels", hub.folder / "worked.log"
    (hub.home / "plugins").mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("_items.py"), hub.home / "plugins/items.py")
    labels.touch()
    log.touch()
    limits = ["--max=4", f"--per-day={items * 2}"]
    hub.ok("rule", "add", "fix", "Fix it", f"--on=labels:{labels}", "--provider=logging", *limits)

    def worked() -> set[tuple[str, ...]]:
        return {tuple(line.split()) for line in log.read_text().split("\n")[:-1]}

    def is_idle() -> bool:
        row = hub.data("rule", "show", "fix")["rule"]
        return not (row["queued"] or row["working"])

    share, cut = items // kills, 0
    for first in range(0, items, share):
        numbers = range(first, first + share)
        again = chance.sample(range(first + share), share // 5)
        with labels.open("a") as file:
            file.writelines(f"{number}\n" for number in [*numbers, *again])
        hub.ok("hub", "start")
        goal = first + chance.randrange(share * 3 // 4)
        wait_for(lambda goal=goal: len(worked()) >= goal)  # type: ignore[misc]
        time.sleep(chance.uniform(0, 0.02))
        hub.kill()
        cut += len(worked()) < first + share
    hub.ok("hub", "start")
    with contextlib.suppress(AssertionError):  # what is missing is then counted
        wait_for(lambda: len(worked()) >= items and is_idle())
    given = Counter(number for number, _ in worked())
    made = Counter(row["label"] for row in hub.data("tasks", "--all")["tasks"])
    return {
        "twice": sum(max(given[str(n)], made[f"fix: Item {n}"]) > 1 for n in range(items)),
        "missed": sum(not given[str(n)] for n in range(items)),
        "cut": cut,
    }


def run() -> None:
    began = time.monotonic()
    with scratch_hub() as hub:
        found = through_kills(hub, ITEMS, KILLS)
    took = f"{found['cut']} of {KILLS}; {time.monotonic() - began:.0f} s in all"
    report("Kills that came with items still to do", took)
    report(f"Of {ITEMS:,} items, started twice", str(found["twice"]), "0", not found["twice"])
    report(f"Of {ITEMS:,} items, missed", str(found["missed"]), "0", not found["missed"])
