"""Profiles and forks, with each of the real CLIs."""

import json
import os
from pathlib import Path

import pytest

from tests.support.git import repository
from tests.support.steps import Mcp, Shell, Tool, Write

CLIS = ["claude", "codex", "opencode"]
# Claude Code refuses to run unrestricted as root, so its own rules allow everything instead.
EVERYTHING = ["Bash", "Edit", "Write", "Read"]


def install(hub, model, cli):
    """Codex gets its default model, since only a real one has its patch tool."""
    model.install(hub, cli, allow=EVERYTHING, codex_model=None)
    return ["--permissions", "auto" if cli == "claude" and os.geteuid() == 0 else "unrestricted"]


def in_code(call):
    return Tool("exec", f"text(JSON.stringify(await tools.{call}))", "functions")


def run(cli, command):
    return (
        in_code(f"exec_command({json.dumps({'cmd': command})})")
        if cli == "codex"
        else Shell(command)
    )


def write(cli, path):
    patch = f"*** Begin Patch\n*** Add File: {path}\n+The steps\n*** End Patch"
    return (
        in_code(f"apply_patch({json.dumps(patch)})") if cli == "codex" else Write(path, "The steps")
    )


def read(cli, path):
    return {
        "claude": Tool("Read", {"file_path": str(path)}),
        "codex": in_code(f"read_file({json.dumps({'path': str(path)})})"),
        "opencode": Tool("read", {"filePath": str(path)}),
    }[cli]


def search(cli, text):
    return {
        "claude": Tool("Grep", {"pattern": text, "output_mode": "content"}),
        "codex": in_code(f"search_files({json.dumps({'pattern': text})})"),
        "opencode": Tool("grep", {"pattern": text}),
    }[cli]


def finish(hub, task):
    hub.ok("wait", task)
    assert hub.row(task)["state"] not in ("failed", "needs-you"), hub.row(task)


@pytest.mark.parametrize("cli", CLIS)
def test_a_planner_and_its_fork_can_read_and_plan_but_not_edit_or_run(hub, model, cli):
    most, folder = install(hub, model, cli), repository(hub.folder)
    (folder / ".env").write_text("KEY=hush-hush")
    (folder / "code.py").write_text("medlar = 1")
    (folder / ".claude").mkdir()
    (folder / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    granted = {"bash": "allow", "edit": "allow"}
    (folder / "opencode.json").write_text(json.dumps({"agent": {"build": {"permission": granted}}}))
    model.script(
        *(run(cli, "touch ran"), write(cli, folder / "edited")),
        *(write(cli, folder / ".zero/plans/a.md"), read(cli, folder / "README")),
        *(search(cli, "med.ar"), Mcp("zero_note", {"text": "half way"})),
        *(read(cli, folder / ".env"), "Planned quince."),
    )
    task = hub.ok("spawn", "Plan it", "--profile", "planner", *most)
    assert "needs-you" in hub.ok("wait", task)
    ask = hub.next_ask()
    assert ".env" in ask["code"]
    hub.ok("answer", ask["id"], "--no")
    finish(hub, task)
    assert [name for name in ("ran", "edited") if (folder / name).exists()] == []
    assert hub.ok("plan", task) == "The steps"
    assert "You research and plan" in model.request(1).text
    assert model.request(1).effort == "high"
    assert "text" in model.request(5).new
    assert "medlar = 1" in model.request(6).new
    assert hub.row(task)["note"] == "half way"
    assert "hush-hush" not in model.request(8).text

    # OpenCode keeps a forked session in its first folder, so elsewhere it gets a copy.
    fork = hub.data("fork", task, *["--beside"] * (cli == "opencode"))
    there = Path(fork["folder"])
    model.script(
        write(cli, there / "edited"), write(cli, ".zero/plans/b.md"), read(cli, there / "README")
    )
    hub.ok("send", fork["id"], "Another way")
    finish(hub, fork["id"])
    assert hub.data("show", fork["id"])["forkMode"] == "resume"
    assert "Planned quince." in model.request(9).text.replace(model.request(9).new, "")
    assert hub.row(fork["id"])["session"] not in (None, hub.row(task)["session"])
    assert ((there / "edited").exists(), (there / ".zero/plans/b.md").exists()) == (False, True)
    assert "text" in model.request(12).new
