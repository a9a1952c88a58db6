"""Claude Code's lowest version, its auto mode, and which account pays."""

import json
from pathlib import Path

import pytest

from tests.support import clis
from zero_claude.account import LOWEST

pytestmark = pytest.mark.slow


@pytest.fixture
def signed_in():
    """Here Claude Code is really asked."""


def finding(hub):
    findings = json.loads(hub.zero("--json", "doctor").stdout)["data"]["findings"]
    return next(each["text"] for each in findings if each["subject"] == "provider claude")


def subscribe(hub, **state):
    home = Path(hub.env["HOME"])
    token = {"accessToken": "dummy-token", "expiresAt": 4 * 10**12, "scopes": ["user:inference"]}
    (home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": token}))
    (home / ".claude.json").write_text(json.dumps(state))


def test_the_lowest_version_leaves_a_file_in_quoted_text_unread(hub, model, talk):
    model.install(hub, "claude")
    hub.configure(providers={"claude": {"command": [clis.oldest("claude")]}})
    assert finding(hub).startswith(f"Claude Code {LOWEST}, ")
    Path(hub.env["HOME"], "private.txt").write_text("marmalade")
    talk.begin().result()
    hub.restart()
    next(hub.root.rglob("claude-instructions")).unlink()  # as when the instructions have changed
    hub.ok("notify", talk.task, "See @~/private.txt")
    told = model.heard("@~/private.txt")
    assert ("quince" in told.text, "marmalade" in told.text) == (True, False)


def test_an_older_one_is_refused_by_doctor_and_spawn(hub):
    hub.configure(providers={"claude": {"command": ["sh", "-c", "echo '2.1.220 (Claude Code)'"]}})
    assert f"2.1.220 is older than {LOWEST}" in finding(hub)
    assert "is older than" in hub.fails("spawn", "Hi", "--provider", "claude")


@pytest.mark.parametrize("cause", ["model", "setting"])
def test_a_missing_auto_mode_is_said_at_the_spawn_and_on_the_task(hub, model, talk, cause):
    model.install(hub, "claude")
    if cause == "setting":
        settings = {"permissions": {"disableAutoMode": "disable"}}
        Path(hub.env["HOME"], ".claude/settings.json").write_text(json.dumps(settings))
    spawned = hub.zero("spawn", "Hi", "--model", "claude-haiku-4-5" if cause == "model" else "opus")
    assert "has no auto mode" in spawned.stderr
    talk.task = spawned.stdout.strip()
    assert "has no auto mode" in talk.rest()["permissionNote"]
    assert "has no auto mode" in hub.ok("read", talk.task)
    assert talk.send("Go on", "--permissions", "accept-edits").rest()["permissionNote"] == ""


def test_no_brief_run_can_renew_a_subscribers_token(hub, model):
    model.install(hub, "claude")
    subscribe(hub)
    log = hub.root / "runs"
    logged = ["sh", "-c", f'echo "$*" >> {log}; exec {clis.path("claude")} "$@"', "claude"]
    hub.configure(providers={"claude": {"command": logged}})
    assert "signed in" in finding(hub)
    assert "sonnet" in hub.ok("models", "claude")
    assert "installed the plugin" in hub.ok("setup")
    assert "removed the plugin" in hub.ok("setup", "--remove")
    hub.fails("migrate", "00000000-0000-4000-8000-000000000000")
    hub.spawn("Hi", "--effort", "low")
    brief = [run for run in log.read_text().splitlines() if "--permission-prompt-tool" not in run]
    assert any("agents --json" in run for run in brief)
    assert [run for run in brief if run != "--version" and "--bare" not in run] == []


def test_a_declined_key_is_not_billed(hub, model, talk):
    model.install(hub, "claude")
    subscribe(hub)
    assert finding(hub).endswith("ANTHROPIC_API_KEY pays, ahead of your Claude account")
    talk.begin().result()
    assert model.request(1).headers["x-api-key"] == "dummy-key"

    subscribe(hub, customApiKeyResponses={"approved": [], "rejected": ["dummy-key"]})
    assert "your Claude account pays; the ANTHROPIC_API_KEY that you declined" in finding(hub)
    talk.begin().result()
    headers = model.request(2).headers
    assert (headers["authorization"], headers["x-api-key"]) == ("Bearer dummy-token", None)
