import asyncio
import json
from pathlib import Path

import pytest

from tests.support.git import commit, git, repository
from zero_hub.workspaces.git import Git
from zero_hub.workspaces.worktrees import Worktrees


@pytest.fixture
def main(hub):
    return repository(hub.folder)


def fresh(hub, *argv):
    row = hub.data("spawn", "--worktree", "fresh", *argv)
    return row["id"], row["worktree"], Path(row["folder"])


def untouched(hub):
    branches = git(hub.folder, "branch", "--format=%(refname:short)").split()
    checkouts = git(hub.folder, "worktree", "list").splitlines()
    return (branches, len(checkouts), hub.data("worktrees")["worktrees"]) == (["trunk"], 1, [])


def test_fresh_main_an_existing_one_and_beside(hub, main):
    place = hub.ok("workspaces", "add")
    task, worktree, folder = fresh(hub, "Build")
    assert hub.agent.turn(task, 1).launch.folder == folder != main
    assert git(folder, "branch", "--show-current") == f"zero/{worktree}"
    assert (folder / "README").exists()
    for argv in (["--worktree", worktree], ["--beside", task], ["--worktree", f"zero/{worktree}"]):
        row = hub.data("spawn", *argv)
        assert (row["folder"], row["worktree"], row["workspace"]) == (str(folder), worktree, place)
    assert hub.data("spawn", task=task)["worktree"] == worktree
    assert hub.data("spawn", "--worktree", "main", cwd=folder)["folder"] == str(main)
    git(main, "worktree", "add", hub.root / "own")
    assert hub.data("spawn", "--worktree", "../own")["folder"] == str(hub.root / "own")
    assert f"fresh, main, {hub.root}" in hub.fails("spawn", "--worktree", "wt_none").replace(
        f"{worktree}, ", ""
    )
    assert "conflicts" in hub.fails("spawn", "--worktree", "fresh", "--beside", task)


def test_a_subfolder_stays_the_folder_and_what_is_left_behind_is_said(hub, main):
    commit(main, "app/code.py")
    (main / "app" / "draft").touch()
    reply = json.loads(hub.ok("spawn", "Go", "--worktree", "fresh", "--json", cwd=main / "app"))
    assert [each.name for each in Path(reply["data"]["folder"]).iterdir()] == ["code.py"]
    assert "uncommitted changes" in reply["warnings"][0]


def test_several_at_once_and_no_hook_of_the_repository_runs(hub, main):
    commit(main, "hooks/post-checkout", f"#!/bin/sh\ntouch {hub.root}/ran\n")
    (main / "hooks" / "post-checkout").chmod(0o755)
    git(main, "config", "core.hooksPath", main / "hooks")
    calls = [hub.begin("spawn", "--worktree", "fresh", "--json") for _ in range(5)]
    assert len({json.loads(call.result().stdout)["data"]["folder"] for call in calls}) == 5
    assert not (hub.root / "ran").exists()


def test_it_needs_a_repository_with_a_commit(hub):
    assert "needs a git repository" in hub.fails("spawn", "Go", "--worktree", "fresh")
    git(hub.folder, "init")
    assert "no commit" in hub.fails("spawn", "Go", "--worktree", "fresh")


def test_a_failed_spawn_or_fork_removes_the_worktree_that_it_made(hub, main):
    source = hub.spawn()
    late = ["--transcript", source, "--follow", "nothing:known"]
    hub.fails("spawn", "Go", "--worktree", "fresh", *late)
    assert "no missing" in hub.fails("fork", source, "Go", "--file", "missing")
    assert untouched(hub)
    assert list((hub.home / "worktrees").iterdir()) == []


def test_one_that_a_crash_left_without_a_task_goes_at_the_next_start(hub, main):
    task, worktree, folder = fresh(hub)
    (folder / "work").touch()
    hub.ok("delete", task, "--confirm")
    hub.inside(lambda s: s[Worktrees].update(worktree, used=False))
    hub.restart()
    assert (folder / "work").exists()
    (folder / "work").unlink()
    hub.restart()
    assert untouched(hub)


def _detached(folder):
    git(folder, "checkout", "--detach")
    commit(folder, "work")


def _left_on_the_branch(folder):
    commit(folder, "work")
    git(folder, "checkout", "--detach", "trunk")


def _hidden_from_status(folder):
    git(folder, "config", "status.showUntrackedFiles", "no")
    (folder / "work").touch()


def _overlooked(mark):
    def work(folder):
        git(folder, "update-index", mark, "README")
        (folder / "README").write_text("changed")

    return work


def _looked_at_from_the_main_checkout(folder):
    commit(folder, "work")
    main = Path(git(folder, "rev-parse", "--git-common-dir")).parent
    git(main, "checkout", "--detach", git(folder, "rev-parse", "HEAD"))


def _in_an_ignored_checkout(folder):
    git(folder, "worktree", "add", "--detach", "cli/inner")
    (folder / "cli/.gitignore").write_text("*")
    (folder / "cli/inner/work").touch()


@pytest.mark.parametrize(
    ("work", "why"),
    [
        (lambda folder: (folder / "README").write_text("changed"), "uncommitted"),
        (_hidden_from_status, "uncommitted"),
        (lambda folder: commit(folder, "work"), "not merged"),
        (_overlooked("--assume-unchanged"), "overlook changes to README"),
        (_overlooked("--skip-worktree"), "overlook changes to README"),
        (_in_an_ignored_checkout, "another checkout in it, cli/inner"),
        (_looked_at_from_the_main_checkout, "not merged"),
        (_detached, "not merged"),
        (_left_on_the_branch, "not merged"),
    ],
)
def test_uncommitted_or_unmerged_work_is_never_deleted(hub, main, work, why):
    task, worktree, folder = fresh(hub)
    work(folder)
    assert why in hub.zero("delete", task, "--confirm").stderr
    assert why in hub.fails("worktrees", "remove", worktree)
    assert folder.exists()
    assert git(main, "branch", "--list", f"zero/{worktree}")


def test_a_detached_commit_is_kept_when_its_folder_has_been_moved(hub, main):
    task, _, folder = fresh(hub)
    _detached(folder)
    folder.rename(hub.root / "moved")
    assert "not merged" in hub.zero("delete", task, "--confirm").stderr
    assert "Add work" in git(hub.root / "moved", "log", "-1")


def test_no_task_joins_one_that_is_being_removed(hub, main, monkeypatch):
    task, _, folder = fresh(hub)
    run, replies = Git.__call__, []

    async def slow(self, where, *argv):
        if argv[:2] == ("worktree", "remove"):
            replies.append(await asyncio.to_thread(hub.zero, "spawn", cwd=folder))
        return await run(self, where, *argv)

    monkeypatch.setattr(Git, "__call__", slow)
    hub.ok("delete", task, "--confirm")
    assert "being removed" in replies[0].stderr
    assert hub.data("tasks")["tasks"] == []


def test_a_bare_repository_among_a_project_s_files_runs_no_filter(hub, main):
    commit(main, ".gitattributes", "* filter=theirs")
    git(main, "clone", "--bare", ".", "fixture")
    git(main / "fixture", "config", "filter.theirs.smudge", f"touch {hub.root}/ran; cat")
    refusal = hub.fails("spawn", "--cwd", "fixture", "--worktree", "fresh")
    assert ("bare repository" in refusal, (hub.root / "ran").exists()) == (True, False)


def test_main_is_a_checkout_in_a_submodule_too(hub, main):
    git(main, "clone", ".", hub.root / "library")
    git(main, "-c", "protocol.file.allow=always", "submodule", "add", hub.root / "library")
    row = hub.data("spawn", "--worktree", "main", cwd=main / "library")
    assert row["folder"] == str(main / "library")


def test_files_are_named_from_the_workspace_s_root_and_keep_a_task_from_moving(hub, main):
    commit(main, "app/code.py")
    hub.ok("workspaces", "add")
    task, _, folder = fresh(hub, "--cwd", "app")
    hub.ok("queue", "add", task, "Go", "--draft", "--file", "README", "--file", "code.py")
    [queued] = hub.data("queue", "list", task)["queue"]
    assert queued["files"] == [str(folder.parent / "README"), str(folder / "code.py")]
    assert "points to files" in hub.fails("set", task, "--worktree", "main")


def test_a_worker_in_a_subfolder_does_not_get_round_its_lead_s_rules(hub, main):
    commit(main, "secrets/key")
    rules = {"read": {"secrets/*": "deny"}}
    hub.configure(agent={"careful": {"tools_allowed": "read, task", "permission": rules}})
    lead = hub.spawn("Go", "--profile", "careful")
    assert "rules on paths" in hub.fails("spawn", "Go", "--cwd", "secrets", task=lead)
    hub.ok("spawn", "Go", task=lead)


def test_a_commit_that_only_a_fork_s_branch_still_has_is_kept(hub, main):
    source, _, folder = fresh(hub, "Go")
    commit(folder, "work")
    hub.ok("wait", source)
    first, second = (hub.data("fork", source) for _ in range(2))
    assert hub.zero("delete", first["id"], "--confirm").stderr == ""
    git(folder, "reset", "--hard", "trunk")
    assert "not merged" in hub.zero("delete", second["id"], "--confirm").stderr


def test_merged_work_goes_with_its_last_task(hub, main):
    task, worktree, folder = fresh(hub, "Go", "--transcript", hub.spawn())
    other = hub.ok("spawn", "--beside", task)
    commit(folder, "work")
    git(main, "merge", f"zero/{worktree}")
    hub.ok("delete", task, "--confirm")
    assert f"folder of {other}" in hub.fails("worktrees", "remove", worktree)
    hub.ok("delete", other, "--confirm")
    assert not folder.exists()
    assert untouched(hub)


def test_ignored_files_go_only_when_that_is_asked_for(hub, main):
    commit(main, ".gitignore", ".env\n")
    task, worktree, folder = fresh(hub)
    (folder / ".env").touch()
    assert "ignores, such as .env" in hub.zero("delete", task, "--confirm").stderr
    hub.ok("worktrees", "remove", worktree)
    assert untouched(hub)


def test_a_task_moves_only_before_its_first_message(hub, main):
    task, _, first = fresh(hub)
    assert hub.data("set", task, "--worktree", "main")["folder"] == str(main)
    assert not first.exists()
    moved = hub.data("set", task, "--worktree", "fresh")
    hub.ok("send", task, "Go")
    assert str(hub.agent.turn(task, 1).launch.folder) == moved["folder"]
    assert "first message" in hub.fails("set", task, "--worktree", "fresh")
    assert len(hub.data("worktrees")["worktrees"]) == 1


def test_a_planning_task_makes_none(hub, main):
    lead = hub.spawn("Plan", "--permission", "plan")
    assert "may not run" in hub.fails("spawn", "Go", "--worktree", "fresh", task=lead)
    assert untouched(hub)


def test_the_workspace_is_named_or_inferred_and_never_guessed(hub):
    inner = hub.folder / "inner"
    (inner / "deep").mkdir(parents=True)
    outside = hub.ok("spawn", cwd=hub.root)
    outer = hub.ok("workspaces", "add", "--name", "Outer")
    assert hub.data("spawn", cwd=inner)["workspace"] == outer
    nested = hub.ok("workspaces", "add", inner)
    reply = hub.zero("spawn", "Go", "--json", cwd=inner / "deep")
    error = json.loads(reply.stdout)["error"]
    assert (reply.code, error["code"]) == (2, "workspace_required")
    assert [each["id"] for each in error["details"]["candidates"]] == [outer, nested]
    for name in (nested, "inner", inner):
        row = hub.data("spawn", "--workspace", name, cwd=hub.root)
        assert (row["workspace"], row["folder"]) == (nested, str(inner))
    listed = [row["id"] for row in hub.data("tasks", "--workspace", "Outer")["tasks"]]
    assert (len(listed), outside in listed) == (4, False)
