"""A backup that 0.1.0 made is itself a home, and opens whole. Never change `released/`."""

import shutil
from pathlib import Path

import pytest

from zero_hub.store.database import Store
from zero_hub.testing import Hub, wait_for

HOMES = sorted(Path(__file__).with_name("released").iterdir())


@pytest.mark.parametrize("released", HOMES, ids=lambda path: path.name)
def test_it_opens_whole(tmp_path, released):
    hub = Hub(tmp_path)
    shutil.copytree(released, hub.home, dirs_exist_ok=True)
    hub.start()
    try:
        rows = {row["label"]: row for row in hub.data("tasks", "--all")["tasks"]}
        lead, worker = rows["lead"], rows["worker"]
        assert (lead["state"], lead["note"], lead["attrs"]) == ("paused", "In review", {"PR": "12"})
        assert (worker["lead"], worker["archived"]) == (lead["id"], True)
        assert hub.ok("result", "worker") == "ok"
        assert "The first words" in hub.ok("transcript", "lead")
        asks = {ask["question"]: ask for ask in hub.data("list", "--all")["asks"]}
        assert asks["Which name?"]["answer"]["text"] == "Ada"
        assert "A stranger's words" in hub.ok("list", "--json")
        assert "Check the deploy" in hub.ok("schedule", "list", "--session", "lead")
        assert "app.log" in hub.ok("watch", "list", "--session", "lead")
        assert "github.example/acme/app#1" in hub.ok("following", "--session", "lead")
        assert "An idea" in hub.ok("later", "list", "idea")
        assert hub.ok("pad", "read", "notes") == "Some notes"
        assert "root" in hub.ok("workspaces")

        hub.ok("unpause")
        text = hub.agent.turn(lead["id"], 1).text
        assert text.index("Queued words") < text.index("Ada") < text.index("> A member's words")

        hub.ok("answer", asks["Pass on this text from eve?"]["id"], "--yes")
        wait_for(lambda: "> A stranger's words" in hub.ok("transcript", "lead"))
        hub.ok("unarchive", "worker")
        hub.ok("send", "worker", "Go on")
        assert hub.agent.turn(worker["id"], 1).launch.session == f"session-{worker['id']}"
        hub.ok("pad", "edit", "notes", "Some", "More")
        hub.ok("later", "save", "A second idea")

        hub.restart()
        assert hub.inside(lambda services: services[Store].bad_rows) == []
        assert hub.ok("pad", "read", "notes") == "More notes"
        assert "A second idea" in hub.ok("later", "list", "idea")
        hub.advance(366 * 86400)
        wait_for(lambda: "Scheduled: Check the deploy" in hub.ok("transcript", "lead"))
    finally:
        hub.stop()
