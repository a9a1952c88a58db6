"""`zero doctor`, `zero models` and `zero usage`, and a CLI that is missing or signed out."""

import json
import re
import time
from pathlib import Path

import pytest

from tests.support import clis, tools
from zero_hub.api.agents import Model


@pytest.fixture
def signed_in():
    """Here the CLIs are really asked."""


def test_doctor_and_models(hub, model):
    model.install(hub, *clis.NAMES)
    pinned = (Path(tools.__file__).parents[1] / "tools.txt").read_text()
    found = {
        each["subject"]: each
        for each in json.loads(hub.zero("--json", "doctor").stdout)["data"]["findings"]
    }
    for name, package, standing in [
        ("claude", "claude-code@", "signed in (api key)"),
        ("codex", "codex@", "needs no sign-in"),
        ("opencode", "opencode-ai@", "with models from mock"),
    ]:
        finding = found[f"provider {name}"]
        assert finding["level"] == "ok"
        assert f" {pinned.partition(package)[2].split()[0]}, " in finding["text"]
        assert finding["text"].endswith(standing)

    listed = {(each["provider"], each["id"]): each for each in hub.data("models")["models"]}
    assert listed["claude", "sonnet"]["efforts"] == ["low", "medium", "high", "xhigh", "max"]
    assert listed["opencode", "mock/m2"]["efforts"] == ["low", "medium", "high"]
    (default,) = [m for m in listed.values() if m["provider"] == "codex" and m["default"]]
    assert "high" in default["efforts"]
    assert default["id"] in hub.ok("models", "codex")
    assert "There is no provider 'nobody'" in hub.fails("models", "nobody")
    for name in clis.NAMES:
        refusal = hub.fails("spawn", "Hi", "--provider", name, "--effort", "hihg")
        assert f"{name} has no effort 'hihg'. It has low, medium, high" in " ".join(refusal.split())
    assert hub.data("tasks", "--all")["tasks"] == []
    assert model.requests == []


def test_a_signed_out_cli_is_refused_at_spawn(cli, hub):
    home = Path(hub.env["HOME"])
    hub.configure(providers={cli: {"env": {"ANTHROPIC_API_KEY": ""}}})
    if cli == "codex":
        config = home / ".codex/config.toml"
        config.write_text(
            config.read_text().replace('env_key = "MOCK_KEY"', "requires_openai_auth = true")
        )
    if cli == "opencode":
        (home / ".config/opencode/opencode.json").write_text('{"enabled_providers": []}')
    assert f"is signed out. Run `{cli} " in hub.fails("spawn", "Hello")
    assert hub.data("tasks", "--all")["tasks"] == []


@pytest.mark.parametrize("name", clis.NAMES)
def test_a_missing_or_broken_cli_is_refused_at_spawn(hub, name):
    hub.configure(providers={name: {"command": ["no-such-agent"]}})
    assert "Install it with `npm install -g " in hub.fails("spawn", "Hi", "--provider", name)
    hub.configure(providers={name: {"command": ["sh", "-c", "echo 'no libfoo' >&2; exit 7"]}})
    assert "exited with code 7: no libfoo" in hub.fails("spawn", "Hi", "--provider", name)
    assert hub.data("tasks", "--all")["tasks"] == []


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_usage_is_what_the_cli_last_reported(hub, model, name):
    model.install(hub, name, subscription=True)
    assert "No agent has reported" in hub.ok("usage")
    model.limits = (0.42, time.time() + 5430)
    hub.spawn()
    assert re.search(rf"^{name} +5h +42%, resets in 1h[23]\dm", hub.ok("usage"), re.MULTILINE)
    hub.restart()
    hub.advance(6000)
    assert "was 42%, and has reset since" in hub.ok("usage")


def test_an_effort_is_judged_by_the_model_that_it_is_for(hub):
    async def models(program, ctx):
        asked.append(program)
        return [Model("small", "", ("low",)), Model("big", "", ("low", "max"))]

    asked, hub.agent.models = [], models
    task = hub.spawn("Go", "--model", "big", "--effort", "max")
    hub.ok("set", task, "--effort", "low")
    assert len(asked) == 1
    assert "no effort 'max' for small" in hub.fails("set", task, "--model=small", "--effort=max")
    assert "no effort 'mx' for big" in hub.fails("set", task, "--effort=mx")
    assert hub.data("show", task)["effort"] == "low"
    hub.ok("set", task, "--model=unlisted", "--effort=any")
