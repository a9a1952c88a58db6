"""A copy of a home harms nothing, and a restore loses nothing."""

import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.git import git
from zero_hub.testing import Daemon, wait_for
from zero_hub.testing.daemon import running

pytestmark = pytest.mark.slow
AGENT = "echo $$ >> turns; case $(cat) in *Stay*) sleep 600;; esac; echo ok"


def start_work(daemon, words):
    """A task in a worktree, with that folder."""
    git(daemon.folder, "init")
    git(daemon.folder, "commit", "--allow-empty", "-m", "Start")
    daemon.add_agent("noting", AGENT)
    task = daemon.ok("spawn", words, "--worktree", "fresh")
    folder = Path(daemon.row(task)["folder"])
    wait_for(lambda: (folder / "turns").exists() and (folder / "turns").read_text())
    return task, folder


@pytest.mark.parametrize("how", ["backup", "cp", "cp of 0.1.0"])
def test_a_copy_is_inert_and_once_restored_leaves_the_original_alone(daemon, tmp_path, how):
    task, folder = start_work(daemon, "Stay")
    agent = (folder / "turns").read_text()
    copy = Daemon(tmp_path / "copy")
    shutil.rmtree(copy.home)
    if how == "backup":
        daemon.ok("hub", "backup", copy.home)
    else:
        subprocess.run(["cp", "-r", daemon.home, copy.home], check=True)
    if how == "cp of 0.1.0":
        (copy.home / "data/home.json").unlink()
    try:
        for argv in (["tasks"], ["delete", task, "--confirm"]):
            assert copy.fails(*argv).count(f"`zero hub restore {copy.home}`") == 1
        copy.ok("hub", "restore", copy.home)
        assert copy.row(task)["state"] == "paused"
        copy.ok("archive", task)
        copy.ok("delete", task, "--confirm")
    finally:
        copy.stop()
    assert running(int(agent))
    assert (folder / "turns").read_text() == agent
    assert daemon.row(task)["state"] == "working"


def test_a_copy_of_an_old_home_is_known_by_its_running_agent(daemon, tmp_path):
    daemon.add_agent("noting", AGENT)
    daemon.ok("spawn", "Stay")
    wait_for((daemon.folder / "turns").exists)
    daemon.ok("tasks")
    subprocess.run(["cp", "-r", daemon.home, tmp_path / "copy"], check=True)
    (tmp_path / "copy/data/home.json").unlink()
    assert "is a copy of" in daemon.fails("tasks", env={"ZERO_HOME": str(tmp_path / "copy")})


@pytest.mark.parametrize("how", ["renamed", "to another disk", "from 0.1.0"])
def test_a_moved_home_goes_on_with_its_worktrees(daemon, tmp_path, how):
    task, folder = start_work(daemon, "Go")
    daemon.ok("wait", task)
    daemon.stop()
    moved = Daemon(tmp_path / "moved")
    shutil.rmtree(moved.home)
    if how == "to another disk":
        shutil.copytree(daemon.home, moved.home, symlinks=True)
        shutil.rmtree(daemon.home)
    else:
        daemon.home.rename(moved.home)
    if how == "from 0.1.0":
        (moved.home / "data/home.json").unlink()
    else:
        daemon.ok("tasks")  # a stray call makes a new home in the old place
    try:
        moved.ok("send", task, "Again")
        moved.ok("wait", task)
    finally:
        moved.stop()
    here = moved.home / "worktrees" / folder.name
    assert len((here / "turns").read_text().split()) == 2
    assert str(here) in git(daemon.folder, "worktree", "list")


def test_a_restore_keeps_worktrees_secrets_and_what_it_replaces(daemon):
    first, folder = start_work(daemon, "Go")
    daemon.configure(providers={"noting": {"env": {"API_KEY": "sk-secret"}}})
    daemon.ok("wait", first)
    backup = daemon.ok("hub", "backup")
    later = daemon.ok("spawn", "Stay")
    orphan = int(wait_for(lambda: "".join(f.read_text() for f in daemon.folder.glob("turns"))))
    assert "not a backup" in daemon.fails("hub", "restore", daemon.folder)
    assert "Only the person" in daemon.fails("hub", "restore", backup, task=first)
    daemon.kill()  # which leaves a log beside the store, and an agent
    assert (daemon.home / "data/hub.db-wal").stat().st_size
    restored = daemon.data("hub", "restore", backup)
    assert [row["id"] for row in daemon.data("tasks")["tasks"]] == [first]
    assert not running(orphan)
    assert (folder / "turns").exists()
    assert restored["missingSettings"] == []
    assert "sk-secret" in (daemon.home / "config.yaml").read_text()
    daemon.ok("hub", "restore", restored["replaced"])  # under a running hub, this time
    assert {row["id"] for row in daemon.data("tasks")["tasks"]} == {first, later}


def zero_page(store, table):
    with closing(sqlite3.connect(store)) as reader:
        (page,) = reader.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = ?", [table]
        ).fetchone()
        (size,) = reader.execute("PRAGMA page_size").fetchone()
    with store.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


@pytest.mark.parametrize("harm", ["transcript", "tasks", "emptied", "header"])
def test_a_damaged_store_is_named_with_the_backup_to_restore(daemon, harm):
    daemon.add_agent("noting", AGENT)
    task = daemon.ok("spawn", "The words")
    daemon.ok("wait", task)
    backup = daemon.ok("hub", "backup")
    daemon.stop()
    store = daemon.home / "data/hub.db"
    if harm == "emptied":
        store.write_bytes(b"")
    elif harm == "header":
        store.write_bytes(bytes(4096) + store.read_bytes()[4096:])
    else:
        zero_page(store, harm)
    for argv in (["doctor"], ["transcript", task], ["hub", "backup"]):
        reply = daemon.zero(*argv)
        said = reply.stdout + reply.stderr
        assert (reply.code, "Traceback" in said) == (1, False)
        assert re.search(f"{store} is damaged: .*`zero hub restore {backup}`", said), said
    daemon.ok("hub", "restore", backup)
    assert "The words" in daemon.ok("transcript", task)
