from pathlib import Path

import pytest

from tests.support.git import commit, git, repository
from zero_hub.testing import wait_for


def test_archiving_says_what_ends_and_unarchiving_brings_follows_back(hub):
    task, log = hub.spawn(), hub.folder / "app.log"
    log.touch()
    schedule = hub.data("schedule", "Stand-up", "--every", "1d", task=task)["id"]
    watch = hub.data("watch", "--file", log, "--alert", "ERROR", task=task)["id"]
    ask = hub.ok("ask", "Which colour?", "--async", task=task)
    hub.poll()
    said = hub.ok("archive", task)
    assert all(
        each in said
        for each in (schedule, "Stand-up", watch, ask, "Which colour?", "zero unarchive")
    )
    assert hub.data("schedule", "list")["schedules"] == []
    log.write_text("ERROR while it was away\n")
    hub.restart()
    assert schedule in hub.ok("unarchive", task)
    assert [each["id"] for each in hub.data("schedule", "list")["schedules"]] == [schedule]
    wait_for(lambda: any("ERROR while it was away" in t.text for t in hub.agent.turns(task)))
    hub.advance(86400)
    wait_for(lambda: any("Scheduled: Stand-up" in t.text for t in hub.agent.turns(task)))


def test_a_message_brings_them_back_too_but_not_one_that_was_cancelled_since(hub):
    task = hub.spawn()
    schedule = hub.data("schedule", "Later", "--in", "2h", task=task)["id"]
    hub.ok("archive", task)
    hub.ok("send", task, "Come back")
    hub.ok("schedule", "cancel", schedule)
    hub.ok("archive", task)
    assert hub.data("unarchive", task)["following"] == []


@pytest.fixture
def in_worktree(hub):
    repository(hub.folder)
    task = hub.spawn("Go", "--worktree", "fresh")
    return task, Path(hub.row(task)["folder"])


def test_delete_keeps_the_files_in_context(hub, in_worktree):
    task, folder = in_worktree
    hub.ok("send", task, "Read it", "--transcript", task)
    hub.ok("wait", task)
    (exported,) = (folder / ".context/files").glob("*.md")
    exported.write_text("With my remarks")
    (notes := exported.with_name("notes.md")).write_text("Mine")
    said = hub.zero("delete", task, "--confirm").stderr
    assert (".context/files/notes.md" in said, exported.name in said) == (True, True)
    assert notes.exists()


def test_delete_keeps_commits_that_were_left_on_a_detached_head(hub, in_worktree):
    task, folder = in_worktree
    git(folder, "checkout", "--detach")
    commit(folder, "work")
    left = git(folder, "rev-parse", "HEAD")
    git(folder, "checkout", "-")
    assert f"commit {left[:12]} was made on a" in hub.zero("delete", task, "--confirm").stderr
    git(folder, "branch", "saved", left)
    hub.ok("worktrees", "remove", hub.data("worktrees")["worktrees"][0]["id"])
    assert not folder.exists()


def test_delete_keeps_the_folder_of_a_watched_command(hub, in_worktree):
    task, folder = in_worktree
    wait = f"until [ -e {hub.root}/go ]; do sleep 0.05; done"
    try:
        watch = hub.data("watch", "--", wait, task=task, cwd=folder)
        said = hub.zero("delete", task, "--confirm").stderr
        assert (f"(pid {watch['pid']})" in said, watch["id"] in said) == (True, True)
        assert folder.exists()
    finally:
        (hub.root / "go").touch()
    worktree = hub.data("worktrees")["worktrees"][0]["id"]
    wait_for(lambda: hub.zero("worktrees", "remove", worktree).code == 0)
