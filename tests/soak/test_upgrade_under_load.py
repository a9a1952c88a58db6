"""New versions are installed while work keeps coming, a turn asks, and settings have a typo."""

import itertools
import os
import re
import shutil
import threading
from pathlib import Path

import pytest

import zero_hub
from zero_hub.testing import Daemon, wait_for

UPGRADES = max(2, int(os.environ.get("ZERO_SOAK_KILLS", "0")) // 50)
AGENT = """
input=$(cat)
case $input in Ask*) zero ask "Go on?" >> answers;; esac
sleep 0.05
printf '%s\\n' "$input" >> "$ZERO_TASK.log"
echo '[zero: waiting]'
"""


def install(package, number):
    (package / f"store/migrations/9{number:03}_more.sql").write_text(f"CREATE TABLE t{number} (a);")
    (package / "__init__.py").write_text(f'__version__ = "{number}.0.0"\n')


@pytest.mark.slow
@pytest.mark.timeout(90 * UPGRADES)
def test_no_message_is_lost_or_repeated_and_nobody_is_held_up(tmp_path):
    package = shutil.copytree(Path(zero_hub.__file__).parent, tmp_path / "site/zero_hub")
    daemon = Daemon(tmp_path, {"PYTHONPATH": str(package.parent)})
    daemon.add_agent("logging", AGENT)
    over, owed = threading.Event(), {}

    def heard(task):
        log = daemon.folder / f"{task}.log"
        return re.findall(r"<\d+>", log.read_text() if log.exists() else "")

    def status():
        return daemon.zero("hub", "status", "--json").envelope.get("data", {})

    def load():
        for number, task in enumerate(itertools.cycle(owed)):
            if over.wait(0.1):
                return
            if daemon.zero("send", task, f"<{number}>").code == 0:
                owed[task].append(f"<{number}>")

    def everyone_gets_a_turn():
        before = {task: len(owed[task]) for task in owed}
        wait_for(lambda: all(len(heard(task)) > before[task] for task in owed), 25)

    sender = threading.Thread(target=load)
    try:
        asker = daemon.ok("spawn", "Start")
        owed.update({daemon.ok("spawn", "Start"): [] for _ in range(3)})
        sender.start()
        for number in range(1, UPGRADES + 1):
            if number % 2:
                daemon.ok("wait", asker)
                daemon.ok("send", asker, "Ask")
                card = daemon.next_ask()["id"]
                install(package, number)
                wait_for(lambda: asker in status().get("restartWaitsFor", []))
                everyone_gets_a_turn()
                daemon.ok("answer", card, "Yes")
            else:
                (daemon.home / "config.yaml").write_text("wake: [\n")
                install(package, number)
                wait_for(lambda: status().get("restartProblem"))
                everyone_gets_a_turn()
                daemon.configure()
            wait_for(lambda number=number: status().get("version") == f"{number}.0.0", 60)
        over.set()
        sender.join()
        daemon.ok("wait", *owed)
    finally:
        over.set()
        daemon.stop()

    for task, sent in owed.items():
        # A call that a restart cut may have taken effect without being acknowledged.
        assert [words for words in heard(task) if words in sent] == sent
    assert (daemon.folder / "answers").read_text().split() == ["Yes"] * -(-UPGRADES // 2)
    assert len(list(daemon.home.glob("backups/*-upgrade"))) == min(UPGRADES, 3)
    assert "Traceback" not in daemon.ok("hub", "logs", "--lines", "100000")
