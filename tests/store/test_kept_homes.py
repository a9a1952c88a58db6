"""A home that a release wrote opens whole in every later one, and its work goes on.

`kept_home.py` made each archive in `homes/`. Never change one; a release adds one.
"""

import json
import sqlite3
import tarfile
import time
from contextlib import closing
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.store.kept_home import MADE_IN, PICTURE, answer, services, write_on
from tests.support.git import git
from zero_hub.store.database import Store
from zero_hub.testing import Hub, wait_for

HOMES = sorted(Path(__file__).with_name("homes").iterdir())


def tables(database):
    listed = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE '%sqlite%'"
    return [name for (name,) in database.execute(listed).fetchall()]


def unpack(archive, root):
    """Put it in `root`, as if it had been made there."""
    with tarfile.open(archive) as kept:
        kept.extractall(root, filter="tar")
    old, new = str(MADE_IN), str(root)
    for link in (*root.glob("zero/worktrees/*/.git"), *root.glob("work/.git/worktrees/*/gitdir")):
        link.write_text(link.read_text().replace(old, new))
    with closing(sqlite3.connect(root / "zero/data/hub.db")) as store, store:
        for table in tables(store):
            for _, column, *_ in store.execute(f"PRAGMA table_info({table})").fetchall():
                moved = f'UPDATE {table} SET "{column}" = replace("{column}", ?1, ?2)'
                store.execute(f'{moved} WHERE instr("{column}", ?1)', (old, new))


def row_counts(home):
    counts = {}
    for path in home.glob("data/**/*.db"):
        with closing(sqlite3.connect(path)) as database:
            for table in tables(database):
                [(count,)] = database.execute(f'SELECT count(*) FROM "{table}"')
                counts[path.parent.name, table] = count
    return counts


@pytest.fixture(params=HOMES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def kept(request, tmp_path):
    """A hub on the home, at the time when it was left, and the services as they were then."""
    unpack(request.param, tmp_path)
    made = json.loads((tmp_path / "made.json").read_text())
    settings = YAML(typ="safe").load(tmp_path / "zero/config.yaml")
    with services(made["at"], tmp_path) as world:
        write_on(world, made["at"] + 2, "Old words", 1)
        world.pull.comment("eve", "A stranger's words")
        hub = Hub(tmp_path, env=world.env)
        hub.configure(**settings | world.settings)
        hub.advance(made["until"] - time.time())
        hub.agent.script = answer
        before = row_counts(hub.home)
        hub.start()
        try:
            yield hub, world, before
        finally:
            hub.stop()


def test_it_opens_whole_and_goes_on(kept):
    hub, world, before = kept
    after = row_counts(hub.home)
    assert [key for key in before if after[key] < before[key]] in ([], [("data", "runs")])

    rows = {row["label"]: row for row in hub.data("tasks", "--all")["tasks"]}
    lead, worker, builder = rows["lead"], rows["worker"], rows["builder"]
    assert (lead["state"], lead["note"], lead["attrs"]) == ("paused", "In review", {"PR": "12"})
    assert (worker["lead"], worker["archived"]) == (lead["id"], True)
    assert "The first words" in hub.ok("transcript", "lead")
    assert "A draft" in hub.ok("queue", "list", "builder")
    assert "five hours" in hub.ok("usage")
    assert "laptop" in hub.ok("hub", "clients")
    assert "A pool's job" in hub.ok("pool", "list")
    assert "An idea" in hub.ok("later", "list", "idea")
    assert hub.ok("pad", "read", "notes") == "Some notes"
    assert "tidy" in hub.ok("loops")
    again = ["Build", "--label", "builder", "--worktree", "fresh", "--idempotency-key", "job"]
    assert hub.ok("spawn", *again) == builder["id"]

    # What waited comes once, with what happened while no hub ran.
    write_on(world, hub.now(), "New words", 2)
    (hub.folder / "app.log").write_text("ERROR in the log\n")
    hub.poll()
    hub.ok("unpause")
    words = [
        f"> {age} words on {at}" for age in ("Old", "New") for at in ("GitHub", "Slack", "Linear")
    ]
    words += ["Queued words", "Ada", "Built it", "ERROR in the log"]

    def heard():
        return "\n".join(turn.text for turn in hub.agent.turns(lead["id"]))

    wait_for(lambda: all(each in heard() for each in words))
    assert [heard().count(each) for each in words[:6]] == [1] * 6
    assert [Path(each).read_bytes() for each in hub.agent.turn(lead["id"], 1).prompt.images] == [
        PICTURE
    ]
    assert "stranger's words" not in heard()

    asks = {ask["question"]: ask["id"] for ask in hub.data("list")["asks"]}
    [held] = [key for question, key in asks.items() if "eve" in question]
    hub.ok("answer", held, "--yes")
    wait_for(lambda: "> A stranger's words" in heard())
    hub.ok("answer", asks["Which colour?"], "Green")
    turn = hub.agent.turn(builder["id"], 1)
    assert ("Green" in turn.text, turn.launch.session) == (True, f"session-{builder['id']}")
    assert git(turn.launch.folder, "status", "--short") == "?? unsaved.txt"
    changed = hub.ok("diff", "builder")
    assert ("committed.txt" in changed, "Not committed" in changed) == (True, True)
    hub.ok("send", "fork", "Go on")
    assert hub.agent.turn(rows["fork"]["id"], 1).launch.profile.prompt == "Take care."
    hub.ok("unarchive", "worker")
    hub.ok("send", "worker", "Go on")
    assert hub.agent.turn(worker["id"], 1).launch.session == f"session-{worker['id']}"

    if ("data", "rules") in before:
        assert "nightly" in hub.ok("rule", "list")
        assert builder["budget"] == 5
    hub.restart()
    assert hub.inside(lambda services: services[Store].bad_rows) == []
    hub.advance(31 * 86400)
    wait_for(lambda: "Scheduled: Check the deploy" in heard())
