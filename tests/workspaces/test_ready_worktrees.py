import errno
import os
import shutil
import subprocess
import venv
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.forge import started
from tests.support.git import commit, git, repository
from zero_hub.workspaces.worktree_variables import moved
from zero_hub.workspaces.worktrees import Worktrees


def write(folder, *names, text="text"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def untracked(folder):
    return sorted(git(folder, "ls-files", "--others", "-z").split("\0")[:-1])


def test_what_is_both_listed_and_ignored_is_copied(hub, forge):
    main = hub.folder
    commit(main, "tracked.env")
    commit(main, ".gitignore", "*.env\ndeps/\n.venv\nbuild\n")
    listed = "# Keys\r\n*.env\r\n!prod.env\r\n/deps/\r\n.venv\r\ndraft\r\n"
    commit(main, ".worktreeinclude", f"\ufeff{listed}")
    write(main, ".env", ":a b.env", "app/é.env", "prod.env", "tracked.env", "draft", text="mine")
    write(main, "build/out", "deps/tool", "deps/inner/.keep", ".venv/pyvenv.cfg")
    git(main / "deps/inner", "init")
    (main / ".env").chmod(0o600)
    (main / "deps/tool").chmod(0o755)
    (main / "deps/near").symlink_to("tool")
    (main / "deps/far").symlink_to(main / "app")
    _, folder, warnings = started(hub, "--worktree", "fresh")
    copies = [".env", ":a b.env", "app/é.env", "deps/far", "deps/near", "deps/tool"]
    assert untracked(folder) == copies
    assert [(folder / name).read_text() for name in (".env", "tracked.env")] == ["mine", "text"]
    assert [(folder / n).stat().st_mode & 0o777 for n in (".env", "deps/tool")] == [0o600, 0o755]
    assert [os.readlink(folder / "deps" / n) for n in ("near", "far")] == ["tool", f"{folder}/app"]
    assert "virtual environment .venv/ was not copied" in warnings
    copied = hub.inside(lambda s: s[Worktrees].containing(folder)).copied
    assert copied == (".env", ":a b.env", "app", "deps")


def test_no_copy_goes_through_a_link_or_where_it_could_be_committed(hub, forge):
    (hub.root / "outside").mkdir()
    (forge.seed / "conf").symlink_to(hub.root / "outside")
    git(forge.seed, "add", "conf")
    forge.push("other")
    write(hub.folder, ".gitignore", ".worktreeinclude", text="*.env")
    write(hub.folder, ".env", "conf/a.env")
    _, folder, warnings = started(hub, "--base", "default")
    assert (untracked(folder), list((hub.root / "outside").iterdir())) == ([], [])
    assert "does not ignore were not copied: .env" in warnings


def test_a_list_that_git_would_misread_is_named(hub, forge):
    for content in (".env\n".encode("utf-16"), b"# Keys\r.env\r"):
        (hub.folder / ".worktreeinclude").write_bytes(content)
        assert "Save it as UTF-8" in started(hub, "--base", "default")[2]


def test_a_full_disk_leaves_nothing(hub, forge, monkeypatch):
    commit(hub.folder, ".gitignore", ".env")
    write(hub.folder, ".env", ".worktreeinclude", text=".env")
    before = forge.traces()

    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "utime", full)
    assert "Free some space" in hub.fails("spawn", "--worktree", "fresh")
    commit(hub.folder, ".gitattributes", "README filter=full")
    git(hub.folder, "config", "filter.full.smudge", "echo No space left on device >&2; false")
    git(hub.folder, "config", "filter.full.required", "true")
    assert "Free some space" in hub.fails("spawn", "--worktree", "fresh")
    assert (forge.traces()[3:], git(hub.folder, "branch")) == (before[3:], "* trunk")


@pytest.mark.parametrize("hooks", [".husky/_", "./untracked-hooks/"])
def test_a_commit_that_the_checkout_refuses_is_refused(hub, forge, hooks):
    commit(hub.folder, ".husky/pre-commit", "echo lint failed >&2; exit 1")
    write(hub.folder, ".husky/_/.gitignore", text="*")
    write(hub.folder, f"{hooks}/pre-commit", text="#!/bin/sh\nexec sh -e .husky/pre-commit\n")
    (hub.folder / hooks / "pre-commit").chmod(0o755)
    git(hub.folder, "config", "core.hooksPath", hooks)
    _, folder, _ = started(hub, "--worktree", "fresh")
    assert "lint failed" in forge.run(folder, "commit", "--allow-empty", "-m", "Bad").stderr
    assert git(folder, "status", "--porcelain") == ""


def test_submodules_are_filled_in_and_one_that_fails_is_named(hub, forge):
    for name in ("lib", "gone"):
        (hub.root / name).mkdir()
        forge.git(hub.folder, "submodule", "add", repository(hub.root / name), f"deps/{name}")
    git(hub.folder, "commit", "-m", "Add submodules")
    shutil.rmtree(hub.root / "gone")
    task, folder, warnings = started(hub, "--worktree", "fresh")
    assert (folder / "deps/lib/README").exists()
    assert "submodule deps/gone is not filled in" in warnings
    git(folder / "deps/lib", "checkout", "-b", "work")
    commit(folder / "deps/lib", "work")
    git(folder / "deps/lib", "checkout", "--detach", "HEAD~")
    worktree = hub.data("worktrees")["worktrees"][0]["id"]
    assert "deps/lib has commits" in hub.zero("delete", task, "--confirm").stderr
    git(folder / "deps/lib", "branch", "-D", "work")
    hub.ok("worktrees", "remove", worktree)
    assert (folder.exists(), (hub.folder / "deps/lib/README").exists()) == (False, True)


def test_lfs_files_are_fetched_and_missing_ones_are_named(hub, forge):
    tools.program("git-lfs")
    forge.git(forge.seed, "lfs", "install")
    for folder in (forge.seed, hub.folder):
        git(folder, "config", "remote.origin.url", f"file://{forge.bare}")
    forge.git(forge.seed, "lfs", "track", "*.bin")

    def push(name, *options):
        write(forge.seed, name, text=f"large {name}")
        forge.git(forge.seed, "add", ".")
        forge.git(forge.seed, "commit", "-m", name)
        forge.git(forge.seed, "push", *options, "origin", "trunk")

    push("a.bin")
    _, folder, warnings = started(hub, "Go", "--base", "default")
    assert ((folder / "a.bin").read_text(), warnings) == ("large a.bin", "")
    assert forge.git(folder, "status", "--porcelain", "--ignored") == ""
    push("b.bin", "--no-verify")
    assert "only pointers" in started(hub, "--base", "default")[2]


def test_a_sparse_checkout_stays_sparse(hub, forge):
    commit(hub.folder, "app/code")
    commit(hub.folder, "other/code")
    git(hub.folder, "sparse-checkout", "set", "app")
    _, folder, _ = started(hub, "--worktree", "fresh")
    assert sorted(each.name for each in folder.iterdir()) == [".git", "README", "app"]
    assert git(folder, "status", "--porcelain") == ""


def test_each_has_ports_of_its_own_and_no_path_into_the_original(hub, forge):
    main = hub.folder
    write(main, ".venv/bin/pytest", "key.json")
    shell = {
        "VIRTUAL_ENV": f"{main}/.venv",
        "PATH": f"{main}/.venv/bin:{hub.env['PATH']}",
        "PYTHONPATH": f"{main}:{main}-other",
        "KEY_FILE": f"{main}/key.json",
    }
    task, folder, _ = started(hub, "Go", "--worktree", "fresh", env=shell)
    env = hub.agent.turn(task, 1).launch.program.env
    assert (env["PYTHONPATH"], env["KEY_FILE"]) == (f"{folder}:{main}-other", f"{main}/key.json")
    assert ("VIRTUAL_ENV" in env, env["PATH"].split(":")[1]) == (False, f"{folder}/.venv/bin")
    worker, other, _ = started(hub, "Go", "--worktree", "fresh", task=task)
    theirs = hub.agent.turn(worker, 1).launch.program.env
    assert theirs["PYTHONPATH"].startswith(f"{other}:")
    assert abs(int(env["ZERO_PORT"]) - int(theirs["ZERO_PORT"])) >= 10
    hub.restart()
    hub.ok("send", task, "Again")
    assert hub.agent.turn(task, 2).launch.program.env["ZERO_PORT"] == env["ZERO_PORT"]


@pytest.mark.parametrize("style", ["path", "finder"])
def test_an_editable_install_outside_the_checkout_runs_the_worktrees_code(tmp_path, style):
    main, tree, outside = (tmp_path / name for name in ("app", "tree", "env"))
    for folder in (main, tree):
        write(folder, "src/app/__init__.py")
        (folder / "src/app/__init__.py").write_text("print(__file__)")
    venv.create(outside, symlinks=True)
    (site,) = outside.glob("lib/*/site-packages")
    (site / "other.pth").write_text(f"{tmp_path}\nimport os\n")
    if style == "path":
        (site / "app.pth").write_text(f"{main}/src\n")
    else:
        mapping = {"app": f"{main}/src/app"}
        (site / "__editable___app_1_finder.py").write_text(f"MAPPING: dict[str, str] = {mapping}\n")
    shell = {"VIRTUAL_ENV": str(outside)}
    env = moved(shell, [str(main)], str(tree), untrusted=False)
    assert env["PYTHONPATH"] == f"{tree}/src"
    ran = subprocess.check_output([outside / "bin/python", "-c", "import app"], env=env, cwd="/")
    assert ran.decode() == f"{tree}/src/app/__init__.py\n"
    assert moved(shell, [str(main)], str(tree), untrusted=True) == shell


def test_a_home_that_is_a_repository_and_a_stranger_s_programs(tmp_path):
    home = str(tmp_path)
    env = {"HOME": home, "PATH": f"{home}/app/bin:bin:/usr/bin"}
    assert moved(env, [home], "/tree", untrusted=False) == env
    assert moved(env, [f"{home}/app"], "/tree", untrusted=True)["PATH"] == "/usr/bin"
    Path(home, "link").symlink_to("app")
    linked = moved({"PATH": f"{home}/link/bin"}, [f"{home}/app"], "/tree", untrusted=False)
    assert linked == {"PATH": "/tree/bin"}
