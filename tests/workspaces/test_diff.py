import asyncio
import json
import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.git import commit, git, repository
from zero_hub import limits
from zero_hub.api import PullStatus
from zero_hub.testing import wait_for
from zero_hub.testing.scratch import ZERO
from zero_hub.turns.task_changes import TaskChanges
from zero_hub.workspaces import snapshots
from zero_hub.workspaces.worktrees import Worktrees


@pytest.fixture
def main(hub):
    return repository(hub.folder)


def fresh(hub, **how):
    row = hub.data("spawn", "--worktree", "fresh", **how)
    return row["id"], Path(row["folder"])


def turn(hub, task, work):
    """Have the task do `work` in a turn, and wait for the snapshot of its end."""
    hub.agent.script = lambda turn: (work(), "ok\n[zero: waiting]")[1]
    hub.ok("send", task, "Go")
    hub.ok("wait", task)
    hub.ok("diff", task, "--stat")  # by now the last turn's snapshot of its end has been replaced
    kept = hub.home / "data/tasks" / task / "snapshots.json"
    wait_for(lambda: kept.exists() and json.loads(kept.read_text())["after"])


def changed(hub, task, *options):
    files = hub.data("diff", task, *options)["files"]
    return {each["path"]: (each["additions"], each["deletions"]) for each in files}


def piped(hub, task):
    return subprocess.run([ZERO, "diff", task], env=hub.env, capture_output=True, check=True).stdout


def contents(folder):
    return {
        str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def test_commits_staged_unstaged_and_new_files_but_no_ignored_ones(hub, main):
    commit(main, ".gitignore", "*.log\n")
    task, folder = fresh(hub)
    assert (piped(hub, task), hub.ok("diff", task, "--stat")) == (b"", "No changes.")
    commit(folder, "committed", "1\n2\n")
    for name in ("staged", "new", "noise.log", "README"):
        (folder / name).write_text("x\n")
    git(folder, "add", "staged")
    wanted = {"README": (1, 1), "committed": (2, 0), "new": (1, 0), "staged": (1, 0)}
    assert changed(hub, task) == changed(hub, task, "--stat") == wanted
    stat = hub.ok("diff", task, "--stat")
    assert "Add committed" in stat
    assert "4 files changed, 5 insertions(+), 1 deletion(-)" in stat
    assert changed(hub, task, "--commit", stat[:10]) == {"committed": (2, 0)}
    assert "does not name one commit" in hub.fails("diff", task, "--commit=--output=x")
    lines = hub.data("diff", task=task)["files"][0]["hunks"][0]["lines"]
    assert lines == ["-text", "\\ No newline at end of file", "+x"]


def test_the_patch_of_odd_files_applies_and_nothing_is_touched(hub, main):
    for name in ("moved", "gone", "link", "folder/inner", "file", "mode"):
        commit(main, name, f"{name}\n" * 20)
    for key in ("diff.noprefix", "diff.suppressBlankEmpty", "core.splitIndex"):
        git(main, "config", key, "true")
    git(main, "config", "color.ui", "always")
    task, folder = fresh(hub)
    (folder / "moved").rename(folder / "new\tname")
    shutil.rmtree(folder / "folder")
    for name in ("gone", "link", "file"):
        (folder / name).unlink()
    for name in ("link", "folder"):
        (folder / name).symlink_to("README")
    (folder / "file").mkdir()
    (folder / "mode").chmod(0o755)
    odd = {
        "file/inner": b"",
        "picture.png": bytes(range(256)),
        "crlf": b"a\r\nb\r\n",
        "latin": b"caf\xe9\x1b[2J",
        '-a "b"\nü *': b"diff --git a/x b/x\n@@ -1 +1 @@\n",
        ":(top)z": b"z\n",
    }
    for name, data in odd.items():
        (folder / name).write_bytes(data)
    before = contents(main), contents(folder)
    patch, files = piped(hub, task), {f["path"]: f for f in hub.data("diff", task)["files"]}
    assert (contents(main), contents(folder)) == before
    assert (files["new\tname"]["status"], files["new\tname"]["oldPath"]) == ("renamed", "moved")
    assert files["picture.png"]["binary"]
    assert files["mode"]["mode"] == "100755"
    assert files["crlf"]["hunks"][0]["lines"] == ["+a\r", "+b\r"]
    assert [len(each["lines"]) for each in files["link"]["hunks"]] == [20, 2]
    assert files['-a "b"\nü *']["hunks"][0]["lines"] == ["+diff --git a/x b/x", "+@@ -1 +1 @@"]
    (hub.root / "patch").write_bytes(patch)
    git(main, "apply", hub.root / "patch")
    applied, made = (
        {k: v for k, v in contents(f).items() if k[:4] != ".git"} for f in (main, folder)
    )
    assert applied == made


@pytest.mark.parametrize("how", [("rebase", "trunk"), ("merge", "--no-edit", "trunk")])
def test_what_came_from_upstream_is_not_the_tasks(hub, main, how):
    task, folder = fresh(hub)
    turn(hub, task, lambda: commit(folder, "first", "1\n"))
    commit(main, "theirs")
    turn(hub, task, lambda: (git(folder, *how), (folder / "second").write_text("2\n")))
    assert (folder / "theirs").exists()
    assert changed(hub, task) == {"first": (1, 0), "second": (1, 0)}
    assert changed(hub, task, "--turn") == {"second": (1, 0)}
    assert "Add theirs" not in hub.ok("diff", task, "--stat")
    git(main, "merge", git(folder, "rev-parse", "HEAD"))  # its work is still its own once merged
    hub.restart()
    assert changed(hub, task) == {"first": (1, 0), "second": (1, 0)}
    assert hub.row(task)["lines"] == {"additions": 2, "deletions": 0}


@pytest.mark.parametrize("where", [("--worktree", "fresh"), ()])
@pytest.mark.parametrize("how", [("rebase",), ("merge", "--no-edit"), ("checkout", "-b", "new")])
def test_the_persons_unpushed_commit_is_never_the_tasks(hub, main, where, how):
    git(hub.root, "clone", main, mine := hub.root / "mine")
    commit(mine, "unpushed")
    row = hub.data("spawn", *where, cwd=mine)
    task, folder = row["id"], Path(row["folder"])
    turn(hub, task, lambda: commit(folder, "first", "1\n"))
    commit(main, "theirs")
    git(mine, "fetch")
    turn(hub, task, lambda: (git(folder, *how, "origin/trunk"), commit(folder, "second", "2\n")))
    assert list(changed(hub, task)) == (["second"] if "checkout" in how else ["first", "second"])
    assert not {"unpushed", "theirs"} & changed(hub, task, "--turn").keys()
    assert "unpushed" not in hub.ok("diff", task, "--stat")


def test_the_snapshots_of_earlier_turns_do_not_pile_up(hub, main, monkeypatch):
    monkeypatch.setattr(snapshots, "_PRUNE_BYTES", 0)
    monkeypatch.setattr(snapshots, "_IN_USE_SECONDS", -60)
    (main / "log").write_text("mine\n")
    task = hub.data("spawn")["id"]
    for count in range(1, 5):
        turn(hub, task, lambda count=count: (main / "log").write_text("line\n" * count))
    assert len(list((hub.home / "data/tasks" / task).glob("objects/*/*"))) == 6
    assert (changed(hub, task), changed(hub, task, "--turn")) == ({"log": (4, 1)}, {"log": (1, 0)})


def test_a_turn_is_shown_while_it_runs_and_after_a_restart_without_later_edits(hub, main):
    task, folder = fresh(hub)
    assert "no snapshot" in hub.fails("diff", task, "--turn")
    turn(hub, task, lambda: (folder / "a").write_text("1\n"))
    during = {}

    def work():
        (folder / "a").write_text("1\n2\n")
        during.update(changed(hub, task, "--turn"))

    turn(hub, task, work)
    (folder / "later").touch()
    hub.restart()
    assert changed(hub, task, "--turn") == during == {"a": (1, 0)}


def test_in_the_persons_checkout_their_own_edits_and_pulls_are_left_out(hub, main):
    git(hub.root, "clone", "--depth=1", main.as_uri(), mine := hub.root / "shallow")
    (mine / "notes").write_text("mine\n")
    (mine / "sub").mkdir()
    task = hub.data("spawn", cwd=mine / "sub")["id"]
    assert changed(hub, task) == {}
    turn(
        hub, task, lambda: (commit(mine, "work", "1\n"), (mine / "notes").write_text("mine\nits\n"))
    )
    commit(main, "theirs")
    turn(hub, task, lambda: git(mine, "pull", "--rebase"))
    assert changed(hub, task, "--turn") == {}
    git(mine, "push", "origin", "HEAD:other")
    git(main, "merge", "other")
    git(mine, "fetch")
    hub.restart()
    assert changed(hub, task) == {"notes": (1, 0), "work": (1, 0)}


def test_a_pull_request_that_it_was_given_is_shown_from_its_present_base(hub, main, monkeypatch):
    git(main, "update-ref", "refs/remotes/origin/release", "HEAD")
    commit(main, "proposed", "1\n")
    task, folder = fresh(hub)
    commit(folder, "fix", "1\n")
    pull = PullStatus(url="https://x.test/1", number=1, base_branch="release")
    monkeypatch.setattr(TaskChanges, "own_pull", lambda self, task: pull)
    assert list(changed(hub, task)) == ["fix"]  # one that it opened itself
    key, given = hub.row(task)["worktree"], {"pull": "x:1", "base_ref": "refs/remotes/origin/old"}
    hub.inside(lambda s: s[Worktrees].update(key, **given))
    assert list(changed(hub, task)) == ["fix", "proposed"]
    assert hub.data("diff", task)["pull"] == "https://x.test/1"


def test_a_rebase_on_the_ref_that_it_was_based_on(hub, main):
    task, folder = fresh(hub)
    ref, key = "refs/remotes/up/next", hub.row(task)["worktree"]
    hub.inside(lambda s: s[Worktrees].update(key, base_ref=ref))
    commit(folder, "README", "ours\n")
    commit(main, "theirs")
    commit(main, "README", "theirs\n")
    git(main, "update-ref", ref, "HEAD")
    with pytest.raises(subprocess.CalledProcessError):
        git(folder, "rebase", ref)
    assert changed(hub, task) == {"README": (4, 0)}  # the conflict's markers and our line


def test_no_program_of_the_repository_or_a_submodule_runs(hub, main):
    (library := hub.root / "library").mkdir()
    commit(repository(library), ".gitattributes", "* filter=inner\n")
    git(main, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    commit(main, ".gitattributes", "* filter=a=b diff=x merge=x\n")
    commit(main / "lib", "newer")
    task = hub.data("spawn")["id"]
    turn(hub, task, lambda: commit(main / "lib", "newest"))
    run = f"touch {hub.root}/ran; cat"
    keys = "filter.a=b.clean filter.a=b.process diff.x.textconv diff.x.command diff.external"
    for key in (*keys.split(), "core.fsmonitor", "merge.x.driver"):
        git(main, "config", key, run)
    git(main, "config", "filter.a=b.required", "true")
    git(main / "lib", "config", "filter.inner.clean", run)
    turn(hub, task, lambda: [(f / "README").write_text("same") for f in (main, main / "lib")])
    assert changed(hub, task) == {"README": (1, 1), "lib": (1, 1)}
    assert b"+Subproject commit" in piped(hub, task)
    assert not (hub.root / "ran").exists()


def test_a_file_in_git_lfs_changes_only_when_its_content_does(hub, main):
    lfs = Path(tools.program("git-lfs"))
    hub.env["PATH"] += f":{lfs.parent}"
    hub.restart()
    git(main, "lfs", "install", "--local", "--skip-repo")
    commit(main, ".gitattributes", "*.bin filter=lfs\n")
    commit(main, "big.bin", "large")
    task = hub.data("spawn")["id"]
    turn(hub, task, lambda: (main / "big.bin").write_text("large"))
    assert changed(hub, task) == {}
    (main / "big.bin").write_text("larger")
    assert "+size 6" in hub.ok("diff", task)


def test_what_is_left_out_is_named(hub, main, monkeypatch):
    monkeypatch.setattr(limits, "DIFF_NEW_BYTES", 20_000)
    task, folder = fresh(hub)
    (folder / "huge").write_bytes(b"x" * 30_000)
    (folder / "small").touch()
    git(folder, "init", "nested")
    reply = hub.zero("diff", task, "--stat")
    assert "small" in reply.stdout
    assert "(2): huge, nested/" in reply.stderr


def test_no_repository_no_commit_and_no_folder(hub):
    (folder := hub.folder / "new").mkdir()
    task = hub.data("spawn", cwd=folder)["id"]
    assert "not in a git repository" in hub.fails("diff", task)
    turn(hub, task, lambda: (git(folder, "init"), (folder / "a").write_text("1\n")))
    assert changed(hub, task) == {"a": (1, 0)}
    shutil.rmtree(folder)
    assert "no longer exists" in hub.fails("diff", task)


def test_on_a_terminal_it_is_coloured_paged_and_harmless(hub, main):
    task, folder = fresh(hub)
    (folder / "a").write_bytes(b"x\x1b[2J\r\n")
    ours, theirs = os.openpty()

    def run(**env):
        env = {**hub.env, "TERM": "xterm", "PAGER": f"cat >{hub.root}/paged", **env}
        subprocess.run([ZERO, "diff", task], env=env, stdout=theirs, stderr=theirs, check=True)
        return (hub.root / "paged").read_text()

    try:
        assert "\x1b[32m+x\\x1b[2J\\r\x1b[m\n" in run(NO_COLOR="")
        assert "\x1b" not in run(NO_COLOR="1")
        run(PAGER="no-such-pager 2>/dev/null")
        assert b"diff --git a/a b/a" in os.read(ours, 4096)
    finally:
        os.close(ours)
        os.close(theirs)


def test_a_later_turn_starts_before_its_snapshot_is_stored_and_a_diff_waits(hub, main, monkeypatch):
    task, folder = fresh(hub)
    turn(hub, task, lambda: (folder / "first").write_text("1\n"))
    worked, asked, tree = threading.Event(), threading.Event(), snapshots.CheckoutReader.tree
    compare = TaskChanges.compare

    async def late_tree(read):
        await asyncio.to_thread(asked.wait, 30)
        return await tree(read)

    def work(turn):
        (folder / "second").write_text("2\n")
        worked.set()
        return "ok\n[zero: waiting]"

    monkeypatch.setattr(snapshots.CheckoutReader, "tree", late_tree)
    monkeypatch.setattr(TaskChanges, "compare", lambda *a, **k: (asked.set(), compare(*a, **k))[1])
    hub.agent.script = work
    hub.ok("send", task, "Go")
    assert worked.wait(8)
    assert changed(hub, task, "--turn") == {"second": (1, 0)}
