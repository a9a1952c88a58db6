"""What goes when a task is merged or deleted, what stays, and how a task comes back."""

import shutil

import pytest
from msgspec.structs import replace

from tests.support.forge import started
from tests.support.git import commit, git
from zero_hub.agents import processes
from zero_hub.operations.archive import Archiver
from zero_hub.testing import wait_for
from zero_hub.workspaces.worktrees import Worktrees


@pytest.fixture
def taken_over(hub, forge):
    """A task on a pull request, to which it has pushed two commits."""
    forge.open_pull()
    task, folder, _ = started(hub, "--pr", "feed:a")
    hub.ok("wait", task)
    commit(folder, "one")
    commit(folder, "two")
    forge.git(folder, "push")
    return task, folder


def merge(forge, how="squash"):
    """Merge the pull request on the forge, which then deletes its branch."""
    seed, feed = forge.seed, forge.feed
    forge.push("meanwhile")
    git(seed, "fetch", forge.bare, "fix")
    head = git(seed, "rev-parse", "FETCH_HEAD")
    if how == "squash":
        git(seed, "merge", "--squash", head)
        git(seed, "commit", "-m", "Fix it (#7)")
    else:
        git(seed, "cherry-pick", f"HEAD..{head}")
    git(seed, "push", "--force", forge.bare, "trunk", f"{head}:refs/pull/7/head", ":fix")
    feed.extra = {"pull": replace(feed.extra["pull"], state="merged", head=head), "done": True}
    feed.post("It was merged")
    forge.hub.poll()
    forge.hub.ok("wait", forge.hub.data("tasks")["tasks"][0]["id"])


def leftovers(hub):
    branches = git(hub.folder, "branch", "--format=%(refname:short)").split()
    return [name for name in branches if name != "trunk"], list(hub.home.glob("worktrees/*"))


def turn_after(hub, task, *argv):
    count = len(hub.agent.turns(task))
    hub.ok("send", task, "Go on", *argv)
    turn = hub.agent.turn(task, count + 1)
    hub.ok("wait", task)
    return turn


@pytest.mark.parametrize("how", ["squash", "rebase"])
def test_a_merged_task_is_archived_unseen_and_comes_back_at_the_base(hub, forge, taken_over, how):
    task, folder = taken_over
    session = hub.data("show", task)["session"]
    hub.agent.script = lambda turn: "Merged.\n[zero: done]"
    merge(forge, how)
    wait_for(lambda: hub.advance(1800) or hub.data("show", task)["archived"])
    wait_for(lambda: not hub.data("worktrees")["worktrees"])
    assert leftovers(hub) == ([], [])
    assert "merged, and https://forge.test/acme/app/pull/7 shows it" in hub.fails("diff", task)
    newest = forge.push("later")
    turn = turn_after(hub, task)
    assert "from the latest origin/trunk, since https://forge.test/acme/app/pull/7" in turn.text
    assert (turn.launch.folder, turn.launch.session) == (folder, session)
    assert git(folder, "rev-parse", "HEAD") == newest
    assert f"Removed {folder}" in hub.ok("archive", task)
    hub.ok("delete", task, "--confirm")
    assert hub.inside(lambda services: services[Worktrees].all()) == []


@pytest.mark.parametrize("unsaved", [False, True])
def test_a_merged_task_that_is_woken_in_time_goes_on_from_the_base(hub, forge, taken_over, unsaved):
    task, folder = taken_over
    merge(forge)
    assert git(folder, "branch", "--show-current") == "fix"
    if unsaved:
        commit(folder, "three")
    before, newest = git(folder, "rev-parse", "HEAD"), forge.push("later")
    assert "from the latest origin/trunk" in turn_after(hub, task).text
    assert git(folder, "rev-parse", "HEAD") == (before if unsaved else newest)
    assert ("fix" in leftovers(hub)[0]) == unsaved
    assert turn_after(hub, task).text == "Go on"
    hub.ok("archive", task)
    assert folder.exists() == unsaved


@pytest.mark.parametrize("answer", ["[zero: blocked]", "There is more to do."])
def test_a_merged_task_that_is_not_done_stays(hub, forge, taken_over, answer):
    hub.agent.script = lambda turn: answer
    merge(forge)
    for _ in range(2):
        hub.advance(7200)
        hub._await(hub.inside(lambda services: services[Archiver]).archive_finished())
    assert not hub.data("show", taken_over[0])["archived"]


def test_what_a_reviewer_pushed_last_does_not_keep_it(hub, forge, taken_over):
    git(forge.seed, "fetch", forge.bare, "fix")
    git(forge.seed, "checkout", "--detach", "FETCH_HEAD")
    forge.push("one", "fix", "As the reviewer suggested")
    git(forge.seed, "checkout", "trunk")
    merge(forge)
    hub.ok("archive", taken_over[0])
    assert leftovers(hub) == ([], [])


def test_the_hubs_own_git_does_not_keep_it(hub, forge, taken_over):
    """The snapshot after a turn may still be under way."""
    task, folder = taken_over
    merge(forge)
    began = hub.root / "began"

    def hold(services):
        slow = services[Worktrees].git(folder, "-c", f"alias.x=!touch '{began}'; sleep 60", "x")
        services[Archiver].jobs.start(slow)

    hub.inside(hold)
    wait_for(began.exists)
    assert f"Removed {folder}" in hub.ok("archive", task)


def test_a_git_that_another_task_runs_there_keeps_it(hub, forge, taken_over):
    task, folder = taken_over
    merge(forge)
    began = hub.root / "began"
    argv = ["git", "-C", str(folder), "-c", f"alias.x=!touch '{began}'; sleep 60", "x"]
    process = hub._await(processes.spawn("another", argv, str(hub.root), hub.env))
    try:
        wait_for(began.exists)
        assert "it is in use by" in hub.ok("archive", task)
    finally:
        hub._await(processes.end_tree(process))


def test_a_task_that_is_not_merged_keeps_its_worktree_in_the_archive(hub, taken_over):
    task, folder = taken_over
    hub.ok("archive", task)
    assert (folder / "two").exists()


def test_the_person_s_own_branch_stays(hub, forge):
    forge.open_pull()
    git(hub.folder, "branch", "fix")
    task, _, _ = started(hub, "--pr", "feed:a")
    merge(forge)
    hub.ok("archive", task)
    assert leftovers(hub) == (["fix"], [])


def test_later_work_keeps_it_until_it_is_saved_by_force(hub, forge, taken_over):
    task, folder = taken_over
    merge(forge)
    commit(folder, ".gitignore", "*.log\n")
    (folder / "one").write_text("staged")
    git(folder, "add", "one")
    (folder / "one").write_text("x" * 2048)
    (folder / "two").unlink()
    (folder / "notes.log").write_text("Findings")
    assert "stays" in hub.ok("archive", task)
    (row,) = hub.data("worktrees")["worktrees"]
    assert row["bytes"] > 2048
    assert row["keptFor"] == [
        "it has uncommitted changes to one, two (2 files, 2 KiB)",
        "it has files that git ignores, such as notes.log (1 file, 8 B)",
        f"it has 1 commit not merged, up to {git(folder, 'rev-parse', 'HEAD')[:12]}",
    ]
    assert "uncommitted" in hub.fails("worktrees", "remove", row["id"])
    ref = hub.data("worktrees", "remove", row["id"], "--force")["saved"]
    assert leftovers(hub) == ([], [])
    saved = [git(hub.folder, "show", ref + each) for each in (":one", ":notes.log", "^2:one")]
    assert saved == ["x" * 2048, "Findings", "staged"]
    assert "two" not in git(hub.folder, "ls-tree", "--name-only", ref).split()
    assert git(hub.folder, "log", "-1", "--format=%s", f"{ref}^") == "Add .gitignore"
    assert ref in turn_after(hub, task).text


def test_force_does_not_take_what_a_ref_cannot_hold_nor_a_locked_worktree(hub, forge):
    task, folder, _ = started(hub, "--worktree", "fresh")
    key = hub.data("show", task)["worktree"]
    assert f"folder of {task}" in hub.fails("worktrees", "remove", key, "--force")
    hub.ok("archive", task)
    git(folder, "clone", forge.bare, "inner")
    assert "another checkout in it, inner" in hub.fails("worktrees", "remove", key, "--force")
    shutil.rmtree(folder / "inner")
    git(hub.folder, "worktree", "lock", folder)
    assert "unlock" in hub.fails("worktrees", "remove", key, "--force")
    assert leftovers(hub) == ([f"zero/{key}"], [folder])


@pytest.mark.parametrize("later", [None, "one"])
def test_delete_removes_it_after_a_local_squash(hub, forge, later):
    task, folder, _ = started(hub, "--worktree", "fresh")
    commit(folder, "one")
    commit(folder, "two")
    git(hub.folder, "merge", "--squash", git(folder, "rev-parse", "HEAD"))
    git(hub.folder, "commit", "-m", "Squashed")
    if later:
        commit(hub.folder, later, "Changed again")
    assert hub.zero("delete", task, "--confirm").stderr == ""
    assert leftovers(hub) == ([], [])


def test_a_squash_of_only_a_part_keeps_it(hub, forge):
    task, folder, _ = started(hub, "--worktree", "fresh")
    commit(folder, "one", "if a:\n    b\n")
    commit(hub.folder, "one", "if a:\nb\n")
    assert "1 commit not merged" in hub.zero("delete", task, "--confirm").stderr


@pytest.mark.parametrize("edited", [None, ".env", "local/notes"])
def test_copies_set_up_and_caches_go_and_an_edited_copy_stays(hub, forge, edited):
    commit(hub.folder, ".gitignore", ".env\nlocal/\nbuild/\n__pycache__/\n")
    commit(hub.folder, ".worktreeinclude", ".env\nlocal/\n")
    (hub.folder / "local").mkdir()
    for name in (".env", "local/settings"):
        (hub.folder / name).write_text("A=1\n")
    hub.ok("workspaces", "add", "--setup", "mkdir build; touch build/a stamp; echo P=1 >>.env")
    task, folder, _ = started(hub, "Go", "--worktree", "fresh")
    hub.ok("wait", task)
    (folder / "__pycache__").mkdir()
    for name in filter(None, ["build/a", "__pycache__/a.pyc", edited]):
        (folder / name).write_text("new")
    warning = hub.zero("delete", task, "--confirm").stderr
    assert (f"such as {edited} (1 file" in warning, folder.exists()) == (bool(edited),) * 2


def _pruned(hub, folder):
    git(hub.folder, "worktree", "prune")


def _without_its_branch(hub, folder):
    _pruned(hub, folder)
    git(hub.folder, "branch", "-D", "fix")


@pytest.mark.parametrize("then", [lambda hub, folder: None, _pruned, _without_its_branch])
def test_a_worktree_that_has_gone_is_made_again(hub, forge, taken_over, then):
    task, folder = taken_over
    if then is not _without_its_branch:
        commit(folder, "unpushed")
    head, session = git(folder, "rev-parse", "HEAD"), hub.data("show", task)["session"]
    shutil.rmtree(folder)
    then(hub, folder)
    turn = turn_after(hub, task, "--file", "two")
    assert "Changes that were not committed may be lost" in turn.text
    assert (turn.launch.folder, turn.launch.session) == (folder, session)
    assert (git(folder, "rev-parse", "HEAD"), git(folder, "status", "--short")) == (head, "")
    forge.git(folder, "push")
    merge(forge)
    hub.ok("archive", task)
    assert leftovers(hub) == ([], [])


def test_a_fork_makes_it_again_and_the_set_up_runs_again(hub, forge):
    hub.ok("workspaces", "add", "--setup", "touch stamp")
    task, folder, _ = started(hub, "Go", "--worktree", "fresh")
    hub.ok("wait", task)
    commit(folder, "work")
    shutil.rmtree(folder)
    assert "Add work" in git(hub.data("fork", task)["folder"], "log", "-1")
    turn_after(hub, task)
    assert (folder / "stamp").exists()


def test_a_failed_fetch_leaves_nothing_half_made_and_a_resume_goes_on(hub, forge, taken_over):
    task, folder = taken_over
    shutil.rmtree(folder)
    _without_its_branch(hub, folder)
    forge.bare.rename(hub.root / "away")
    hub.ok("send", task, "Go on")
    wait_for(lambda: "cannot be made again" in hub.data("show", task)["reason"])
    assert leftovers(hub) == ([], [])
    (hub.root / "away").rename(forge.bare)
    hub.ok("resume", task)
    wait_for(lambda: "Go on" in hub.agent.turns(task)[-1].text)
    assert (folder / "two").exists()


@pytest.mark.parametrize("how", ["workspaces set", "workspaces add", "set"])
def test_a_moved_project_is_noticed_and_repaired(hub, forge, how):
    old, new = hub.root / "old", hub.root / "new"
    git(hub.root, "clone", forge.bare, old)
    hub.ok("workspaces", "add", old, "--name", "app")
    plain = hub.spawn("Go", "--cwd", old)
    task, folder, _ = started(hub, "Go", "--worktree", "fresh", cwd=old)
    hub.ok("wait", task)
    assert "still there" in hub.fails("set", task, "--cwd", hub.folder)
    old.rename(new)
    assert f"{old}, has gone" in hub.zero("doctor").stdout
    assert "--folder FOLDER" in hub.fails("diff", task)
    hub.ok("send", plain, "Again")
    wait_for(lambda: "--folder FOLDER" in hub.data("show", plain)["reason"])
    assert "is not the repository" in hub.fails("set", task, "--cwd", hub.folder)
    assert "Only the person" in hub.fails("set", task, "--cwd", new, task=task)
    argv = {
        "workspaces set": ["app", "--folder", new],
        "workspaces add": [new, "--name", "app"],
        "set": [task, "--cwd", new],
    }
    hub.ok(*how.split(), *argv[how])
    assert hub.agent.turn(plain, 2).launch.folder == new
    assert git(folder, "rev-parse", "--git-common-dir") == str(new / ".git")
    assert turn_after(hub, task).launch.folder == folder
    assert "has gone" not in hub.zero("doctor").stdout


def test_a_task_in_a_plain_folder_that_has_gone_gets_another(hub):
    (old := hub.root / "old").mkdir()
    task = hub.spawn("Go", "--cwd", old)
    old.rmdir()
    assert f"zero set {task} --cwd FOLDER" in hub.zero("doctor").stdout
    assert f"zero set {task} --cwd FOLDER" in hub.fails("fork", task)
    hub.ok("set", task, "--cwd", hub.folder)
    assert turn_after(hub, task).launch.folder == hub.folder


def test_a_stranger_s_worktree_is_still_untrusted_when_it_is_made_again(hub, forge):
    hub.ok("workspaces", "add", "--setup", "touch stamp")
    forge.open_pull(fork=True, trusted=False)
    task, folder, _ = started(hub, "--pr", "feed:a")
    wait_for(lambda: hub.data("show", task)["endedAt"])
    for prune in (False, True):
        shutil.rmtree(folder)
        if prune:
            _pruned(hub, folder)
        assert turn_after(hub, task).launch.permission == "plan"
        assert git(folder, "config", "core.hooksPath") == "/dev/null"
        assert ((folder / "fix.py").exists(), (folder / "stamp").exists()) == (True, False)
