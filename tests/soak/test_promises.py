"""The promises, checked from outside. `make soak` runs this with 1,000 kills."""

import os
import re
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from tests.soak.night import AGENT, Night
from tests.support.github_standin import FullStandIn
from tests.support.slack import TOKEN, Slack
from zero_hub.store.database import Store
from zero_hub.testing import Daemon, wait_for

KILLS = int(os.environ.get("ZERO_SOAK_KILLS", "8"))
KILLS_IN_A_NIGHT = 25
WORDS = re.compile(r"[a-z]+-\d+\.")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(-(-KILLS // KILLS_IN_A_NIGHT)))
def test_a_bad_night(tmp_path, seed):
    with FullStandIn() as github, closing(Slack()) as slack:
        scratch = Daemon(tmp_path, {"ZERO_NO_AUTOSTART": "1", "SLACK_TOKEN": TOKEN, **github.env})
        scratch.add_agent("logging", AGENT)
        scratch.configure(
            github=github.settings | {"poll_seconds": 1},
            slack={"api_url": slack.url, "poll_seconds": 1, "requests_per_minute": 60_000},
            hub={"keep_days": 10_000},
        )
        night = Night(scratch, github, slack, seed)
        try:
            night.run(min(KILLS, KILLS_IN_A_NIGHT))
            turns = morning(night)
            assert "in the table" not in scratch.zero("doctor").stdout
            assert night.wrong in scratch.ok("tasks")
        finally:
            scratch.stop()
            night.hub.kill()
            night.hub.wait()

    assert {"send", "github", "slack"} <= {each.kind for each in night.owed}
    for task, texts in turns.items():
        seen = []
        for text in texts:
            words = WORDS.findall(text)
            assert len(words) == len(set(words)), f"twice in one turn: {text}"
            assert "a repeat" in text or not set(words) & set(seen), f"unmarked repeat: {text}"
            seen += words
        for kind in ("send", "notify", "answer", "github", "slack", "log"):
            owed = [each.words for each in night.owed if (each.task, each.kind) == (task, kind)]
            assert [words for words in dict.fromkeys(seen) if words in owed] == owed, kind
    ran = scratch.folder / "ran"
    assert set(Counter(ran.read_text().split() if ran.exists() else []).values()) <= {1}
    assert night.survivors == []
    with closing(sqlite3.connect(scratch.home / "data/hub.db")) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert "Traceback" not in scratch.ok("hub", "logs", "--lines", "100000")


def morning(night):
    """Wait until a turn that ended has had all that is owed. Gives each task's turns."""
    scratch, printed = night.scratch, {}

    def turns(task):
        log = night.heard(task)
        for delivery, text in re.findall(r"(?ms)^=== (d_\w+)\n(.*?)(?=^=== |\Z)", log):
            if "did not fit" in text or "more characters" in text:
                printed.setdefault(delivery, scratch.zero("why", delivery).stdout)
                text = "a repeat\n" * ("a repeat" in text) + printed[delivery]
            yield text, f"=== ended {delivery}" in log

    def all_heard():
        night.jump(1000)
        for task in night.tasks:
            scratch.ok("resume", task)
        for ask in scratch.data("list")["asks"]:
            # The hub cannot see who wrote the lines that a log gains during this agent's turns.
            if ask["state"] == "open" and ask["question"].startswith("Let watch:"):
                scratch.ok("answer", ask["id"], "--yes")
        ended = {t: "".join(text for text, over in turns(t) if over) for t in night.tasks}
        missing[:] = [each for each in night.owed if each.words not in ended[each.task]]
        return not missing

    missing = []
    try:
        wait_for(all_heard, 60)
    except AssertionError:
        pytest.fail(f"lost: {missing}")
    return {task: [text for text, _ in turns(task)] for task in night.tasks}


def test_a_full_disk_refuses_new_work_and_loses_nothing(hub):
    def room(pages):
        hub.inside(lambda services: services[Store].execute(f"PRAGMA max_page_count = {pages}"))

    hub.agent.hold()
    hub.agent.script = lambda turn: "a long answer " * 10_000
    task = hub.ok("spawn", "first")
    hub.agent.turn(task, 1)
    hub.ok("send", task, "acknowledged")
    room(1)
    for argv in (["send", task], ["spawn"]):
        assert "Check that the disk has room" in hub.fails(*argv, "refused " * 10_000)
    hub.agent.release()
    assert hub.zero("wait", task, "--timeout", "0.3s").code == 3
    assert len(hub.data("tasks")["tasks"]) == 1
    room(1_000_000)
    hub.ok("wait", task)
    assert [turn.text for turn in hub.agent.turns(task)] == ["first", "acknowledged"]
