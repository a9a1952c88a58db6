import re
import subprocess
import sys
from pathlib import Path

import pytest

from zero_hub.testing import wait_for

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[3]
# The build backend is already installed, so pip needs no index.
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}


def python(scratch, folder, *argv):
    ran = subprocess.run(
        [sys.executable, "-m", *argv],
        cwd=folder,
        env=scratch.env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.parametrize("kind", ["source", "provider", "notifier"])
def test_a_new_plugin_passes_its_checks_as_it_stands(daemon, kind):
    daemon.ok("plugin", "new", "my-tracker", "--kind", kind)
    folder = daemon.folder / "my-tracker"
    python(daemon, folder, "pytest", "-q", "-p", "no:hypothesispytest")
    python(daemon, folder, "ruff", "check", ".")
    python(daemon, folder, "ruff", "format", "--check", ".")
    python(daemon, folder, "mypy", "--strict", f"--cache-dir={ROOT}/.mypy_cache/{kind}", ".")
    assert "File exists" in daemon.fails("plugin", "new", "my-tracker")


def test_names_that_would_not_work_are_refused(daemon):
    for name in ("My Plugin", "../up", "exec", "hub", "zero-9"):
        daemon.fails("plugin", "new", name)
    assert list(daemon.folder.iterdir()) == []


def test_install_update_and_uninstall_lose_nothing(daemon, website):
    daemon.add_agent("logging", "cat >> seen")
    items, seen = [], daemon.folder / "seen"
    target = f"mine:{website.serve('/', items)}"
    daemon.ok("plugin", "new", "mine")
    assert daemon.ok("plugin", "install", "./mine", env=OFFLINE) == "Installed mine."
    assert re.search(r"mine +0.1.0 +source mine +ok", daemon.ok("plugin", "list"))
    task = daemon.ok("spawn", "x", "--follow", target)
    daemon.ok("wait", task)

    (daemon.folder / "mine/pyproject.toml").write_text("broken")
    assert "nothing was changed" in daemon.fails("plugin", "install", "./mine", env=OFFLINE)
    (kept,) = (daemon.home / "data/packages").iterdir()
    source = next(kept.rglob("zero_mine/__init__.py")).read_text()

    assert daemon.ok("plugin", "uninstall", "mine") == "Uninstalled mine."
    wait_for(lambda: "plugin for mine is not loaded" in seen.read_text())
    daemon.ok("wait", task)
    items.append({"id": 1, "title": "Made meanwhile"})
    (daemon.folder / "mine.py").write_text(source)
    daemon.ok("plugin", "install", "mine.py")
    wait_for(lambda: "Made meanwhile" in seen.read_text())
    assert "was installed with" in daemon.fails("plugin", "uninstall", "exec")


@pytest.mark.parametrize("what", ["./mine", "mine.py"])
def test_an_editable_install_runs_the_code_where_it_is(daemon, what, monkeypatch):
    monkeypatch.setattr(
        sys, "path", [*sys.path]
    )  # The client runs in this process, and adds to it.
    daemon.ok("plugin", "new", "mine")
    code = daemon.folder / "mine/zero_mine/__init__.py"
    with (daemon.folder / "mine/pyproject.toml").open("a") as file:
        file.write('[tool.hatch.build]\ndev-mode-dirs = ["."]\n')  # or hatchling needs a download
    if what == "mine.py":
        code = code.rename(daemon.folder / what)
    assert daemon.ok("plugin", "install", "-e", what, env=OFFLINE) == "Installed mine."
    code.write_text(edited := code.read_text() + "\nraise ValueError('an edit')\n")
    daemon.ok("hub", "restart")
    wait_for(lambda: "set aside: ValueError: an edit" in daemon.zero("plugin", "list").stdout)
    daemon.ok("plugin", "uninstall", "mine")
    assert "mine" not in daemon.ok("plugin", "list")
    assert code.read_text() == edited
    assert "needs a file or folder" in daemon.fails("plugin", "install", "-e", "zero-feed")


def test_an_install_waits_for_running_turns_and_a_broken_one_says_so(daemon):
    daemon.add_agent("gated", "touch began; while [ ! -e open ]; do sleep 0.05; done; cat")
    task = daemon.ok("spawn", "once")
    wait_for((daemon.folder / "began").exists)
    (daemon.folder / "bad.py").write_text("def oops(:\n")
    assert "when no turn is running" in daemon.ok("plugin", "install", "bad.py")
    (daemon.folder / "open").touch()
    wait_for(lambda: "SyntaxError" in daemon.zero("plugin", "list").stdout)
    assert daemon.ok("result", task) == "once"
    assert "set aside: SyntaxError" in daemon.fails("plugin", "install", "bad.py")


def test_a_file_whose_name_would_not_work_is_refused(hub):
    for name in ("__init__.py", "_mine.py", "my plugin.py", "my.plugin.py"):
        (hub.folder / name).touch()
        assert "cannot name a plugin" in hub.fails("plugin", "install", name)
    assert not list(hub.home.glob("plugins/*"))


def test_the_list_leaves_out_hidden_commands(hub):
    gives = {plugin["name"]: plugin["gives"] for plugin in hub.data("plugin", "list")["plugins"]}
    assert "zero later" in gives["later"]
    assert "zero turn-end" not in gives["claude"]
