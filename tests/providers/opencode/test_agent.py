import json
import shutil
from pathlib import Path

import pytest

from tests.support.steps import Refuse, Shell, Tool, Write
from zero_hub.testing import wait_for
from zero_opencode import approvals, shell_redirects
from zero_opencode.server import OpenCodeServer

# What a newer version might say: new kinds, and known kinds in new shapes.
NEWER = [
    [1, 2],
    {"hologram": True},
    {"type": "hologram.shown", "properties": {"text": "\ud83d"}},
    {"type": "message.part.updated", "properties": {"part": None}},
    {"type": "message.part.delta", "properties": 7},
    {"type": "permission.asked", "properties": {}},
]


@pytest.fixture
def newer(monkeypatch):
    """Adds those after each of the real server's events."""
    real = OpenCodeServer.events

    async def events(server):
        async for event in real(server):
            for each in (event, *NEWER):
                yield each

    monkeypatch.setattr(OpenCodeServer, "events", events)


@pytest.mark.usefixtures("newer")
def test_settings_can_narrow_but_not_widen_and_subagents_ask_too(hub, model, talk):
    model.install(hub, "opencode")
    rules = {"*": "allow", "bash": {"*": "allow", "rm *": "deny"}}
    agents = {name: {"permission": {"edit": "allow"}} for name in ("build", "general")}
    (hub.folder / "opencode.json").write_text(json.dumps({"permission": rules, "agent": agents}))
    brief = {"description": "Look", "prompt": "Look around", "subagent_type": "explore"}
    model.script(Shell("rm opencode.json"), Write(hub.folder / "a.txt", "a"))
    model.script(Tool("task", brief), Shell("mkdir made"), "Inner", "Outer")
    assert "a.txt" in talk.begin("--permissions", "approval-required").answer("--no")["code"]
    assert talk.answer("--yes")["code"] == "mkdir made"
    assert talk.result() == "Outer"
    assert talk.entries("said") == ["Outer"]
    assert talk.files() == ["made", "opencode.json"]

    # OpenCode itself asks nothing about a command with no program in it.
    bare = ["> opencode.json", "cd . > b", "export A=b > c"]
    model.script(*map(Shell, bare), "Refused")
    talk.send()
    assert [talk.answer("--no")["code"] for _ in bare] == bare
    assert talk.result() == "Refused"
    assert [call["input"] for call in talk.entries("tool")[-3:]] == bare
    assert talk.files() == ["made", "opencode.json"]

    # A saved rule does not cover a changed environment.
    changed = ["export A=b; git init b", "A=b git init c", "A=b; git init d"]
    changed += ["for A in b; do git init e; done", "git init f ${A:=b}", "unset A && git init g"]
    covered = "cd . && git init 'h=i' 2>&1; git init j"
    model.script(*map(Shell, ["git init a", *changed, covered]), "Over")
    talk.send().answer("--always")
    assert [talk.answer("--no")["code"] for _ in changed] == changed
    assert talk.result() == "Over"
    assert talk.files() == ["a", "h=i", "j", "made", "opencode.json"]

    # With its history gone, and now unrestricted.
    hub.restart()
    shutil.rmtree(Path(hub.env["HOME"], ".local/share/opencode"))
    model.script(Write(hub.root / "outside.txt", "x"), "Anew")
    assert talk.send("Go on", "--permissions", "unrestricted").result() == "Anew"
    assert "could not be resumed" in model.requests[-1].text
    assert (hub.root / "outside.txt").exists()

    model.default = Refuse(429, "Rate limit reached", {"retry-after": 1})
    talk.send()
    wait_for(lambda: "OpenCode is rate-limited" in hub.row(talk.task)["detail"])
    model.close()
    wait_for(lambda: "OpenCode cannot reach its model" in hub.row(talk.task)["detail"])


def test_a_task_that_cannot_run_as_asked_says_why(hub, model, talk):
    model.install(hub, "opencode")
    assert "PROVIDER/MODEL" in talk.begin("--model", "m1").rest()["detail"]
    detail = talk.begin("--model", "mock/m9").rest()["detail"]
    assert "`zero models opencode` lists" in detail
    assert "will be tried again" not in detail
    hub.configure(providers={"opencode": {"env": {"OPENCODE_PURE": 1}}})
    assert "did not load Zero's plugin" in talk.begin("--permissions", "plan").rest()["detail"]
    assert model.requests == []


@pytest.mark.parametrize(
    ("rule", "command", "covered"),
    [
        ("git log *", "git log", True),
        ("git log *", "git log -3", True),
        ("git log *", "git logout", False),
        ("a?c", "abc", False),
    ],
)
def test_what_a_saved_rule_covers(rule, command, covered):
    assert approvals.matches(rule, command) is covered


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        ("make 2>&1 | tail >/dev/null", False),
        ("git commit -m 'a -> b'", False),
        ("(make) > log", True),
        ("echo \\' > log \\'", True),
        ("make >&1x", True),
        ("make >/dev/null.txt", True),
        ('echo "$(make >> log)"', True),
    ],
)
def test_which_commands_write_a_file(command, writes):
    assert shell_redirects.may_write(command) is writes
