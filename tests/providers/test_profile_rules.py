"""Profiles and forks, with each of the real CLIs."""

import json
from pathlib import Path

import pytest

from tests.support import clis
from tests.support.git import repository
from tests.support.steps import Mcp, Shell, Tool, Write

# Claude Code refuses to run unrestricted as root, so its own rules allow everything instead.
EVERYTHING = ["Bash", "Edit", "Write", "Read"]
PICKY = {
    "permission": {
        "bash": {"touch ok*": "allow"},
        "edit": {"ok*": "allow"},
        "external_directory": "deny",
    },
    "temperature": 0.25,
    "top_p": 0.5,
    "options": {"seed": 7},
    "steps": 20,
}


def install(hub, model, cli):
    """Codex gets its default model, since only a real one has its patch tool."""
    model.install(hub, cli, allow=EVERYTHING, codex_model=None)
    return ["--permissions", "accept-edits" if cli == "claude" else "unrestricted"]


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


@pytest.mark.parametrize("cli", clis.NAMES)
def test_a_planner_and_its_fork_can_read_and_plan_but_not_edit_or_run(hub, model, cli):
    most, folder = install(hub, model, cli), repository(hub.folder)
    if cli == "opencode":  # it is slow to start, so this conversation shows its patterns too
        hub.configure(agent={"planner": PICKY})
    (folder / ".env").write_text("KEY=hush-hush")
    (folder / "code.py").write_text("medlar = 1")
    (folder / ".claude").mkdir()
    (folder / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    granted = {"bash": "allow", "edit": "allow"}
    (folder / "opencode.json").write_text(json.dumps({"agent": {"build": {"permission": granted}}}))
    model.script(
        *(run(cli, "touch ran"), write(cli, folder / "edited")),
        *(write(cli, folder / ".zero/plans/a.md"), read(cli, folder / "README")),
        *(search(cli, "med.ar|KEY"), Mcp("zero_note", {"text": "half way"})),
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
    if cli == "opencode":
        assert (
            model.request(1).body.items() >= {"temperature": 0.25, "top_p": 0.5, "seed": 7}.items()
        )
        offered = {tool["function"]["name"] for tool in model.request(1).body["tools"]}
        assert offered & {"read", "todowrite", "skill"} == {"read"}
        check_patterns(hub, model, cli, task)
    before = len(model.requests)

    # OpenCode keeps a forked session in its first folder, so elsewhere it gets a copy.
    fork = hub.data("fork", task, *["--beside"] * (cli == "opencode"))
    there = Path(fork["folder"])
    model.script(
        write(cli, there / "edited"), write(cli, ".zero/plans/b.md"), read(cli, there / "README")
    )
    hub.ok("send", fork["id"], "Another way")
    finish(hub, fork["id"])
    assert hub.data("show", fork["id"])["forkMode"] == "resume"
    first = model.request(before + 1)
    assert "Planned quince." in first.text.replace(first.new, "")
    assert hub.row(fork["id"])["session"] not in (None, hub.row(task)["session"])
    assert ((there / "edited").exists(), (there / ".zero/plans/b.md").exists()) == (False, True)
    assert "text" in model.request(before + 4).new


def subagent(cli):
    given = {"description": "Do it", "prompt": "Edit for me"}
    if cli == "claude":
        return Tool(
            "Agent", {**given, "subagent_type": "general-purpose", "run_in_background": False}
        )
    return Tool("task", {**given, "subagent_type": "general"})


def check_patterns(hub, model, cli, task):
    """One turn of a task that has the `PICKY` rules."""
    folder, before = hub.folder, len(model.requests)
    model.script(
        *(Shell("touch ok1"), Shell("touch ok2 && touch no1"), read(cli, hub.home / "config.yaml")),
        *(
            subagent(cli),
            Write(folder / "no2", "x"),
            Shell("touch no3"),
            Write(folder / "ok3", "x"),
        ),
        *("The subagent's answer", "Done."),
    )
    hub.ok("send", task, "Go")
    finish(hub, task)
    assert hub.ok("result", task) == "Done."
    assert sorted(file.name for file in folder.glob("[no]??")) == ["ok1", "ok3"]
    assert "does not allow" in model.request(before + 4).new


def test_claude_code_holds_to_patterns_in_subagents_too(hub, model):
    most = install(hub, model, "claude")
    hub.configure(agent={"picky": {"tools_allowed": "task, read", **PICKY}})
    check_patterns(hub, model, "claude", hub.ok("spawn", "--profile", "picky", *most))


def test_claude_code_stops_at_its_steps_and_summarises_with_no_tools(hub, model):
    install(hub, model, "claude")
    hub.configure(agent={"builder": {"steps": 1}})
    model.script(Shell("touch 1"), Shell("touch 2"), "Done.", Shell("touch 3"), "Done again.")
    task = hub.spawn()
    hub.ok("send", task, "Go on")
    finish(hub, task)
    assert sorted(file.name for file in hub.folder.iterdir()) == ["1", "3"]
    # The scripted model gives this answer only to a request that offers no tool.
    assert hub.ok("transcript", task, "--summary") == "A title"


def test_codex_with_a_shell_and_no_edits_writes_nothing_and_refuses_the_rest(hub, model):
    most = install(hub, model, "codex")
    with (hub.root / "home/.codex/config.toml").open("a") as settings:
        settings.write('[mcp_servers."their-own"]\ncommand = "false"\nrequired = true\n')
    looking = {"tools_allowed": "bash, read, search"}
    picky = {"permission": {"bash": {"git *": "allow"}}}
    hub.configure(agent={"looking": looking, "picky": picky, "blind": {"tools_allowed": "bash"}})
    assert "cannot ask about it or go by a pattern" in hub.fails("spawn", "--profile", "picky")
    assert "cannot limit `read`" in hub.fails("spawn", "--profile", "blind")
    model.script(run("codex", "echo $((6*7))x; touch ran"), write("codex", hub.folder / "edited"))
    finish(hub, hub.ok("spawn", "Go", "--profile", "looking", *most))
    assert "42x" in model.request(2).new
    assert list(hub.folder.iterdir()) == []
