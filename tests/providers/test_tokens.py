"""What Zero adds to each request of the real CLIs, and the general tool that keeps that small."""

import json

import pytest

from benchmarks import tokens
from tests.support.steps import zero

pytestmark = pytest.mark.slow
LONG_PATH, MACS_TMPDIR = 120, 49


def test_little_is_added_to_a_request(cli, hub, model):
    as_task, directly = tokens.first_requests(cli, hub, model)
    assert ("task of Zero Hub" in as_task.text, "Zero Hub" in directly.text) == (True, False)
    # Codex names these several more times, so count each at the length of a long real one.
    excess = sum(
        max(as_task.text.count(path) - directly.text.count(path), 0) * (len(path) - length)
        for path, length in [(str(hub.folder), LONG_PATH), (hub.env["TMPDIR"], MACS_TMPDIR)]
    )
    assert tokens.size(as_task) - tokens.size(directly) - excess <= tokens.TARGET


def parts(request):
    """What a model caches, in order. The marks that say where to cache move with each request."""

    def unmarked(entry):
        entry.pop("cache_control", None)
        if isinstance(entry.get("content"), str):
            entry["content"] = [{"type": "text", "text": entry["content"]}]
        return entry

    body = json.loads(json.dumps(request.body), object_hook=unmarked)
    start = [body.get(key) for key in ("tools", "system", "instructions")]
    return [*start, *body[request.dialect.history]]


def test_each_request_starts_with_the_one_before(cli, hub, model, talk):
    talk.begin().rest()
    (hub.folder / "changed.txt").write_text("Now git has another status.")
    hub.ok("notify", talk.task, "News")
    talk.rest()
    hub.restart()
    talk.send().rest()
    first, second, resumed = map(parts, model.requests)
    assert second[: len(first)] == first
    assert resumed[: len(second)] == second


def test_the_general_tool_keeps_each_commands_approval(cli, hub, model, talk):
    spawn = zero("spawn", "--label", "helper")
    model.script(zero("pad", "write", "plan", "Unasked"), spawn, "ok")
    card = talk.begin("--permissions", "approval-required").answer("--no")
    assert card["code"] == "zero spawn --label=helper"
    assert talk.result() == "ok"
    assert "Unasked" in hub.ok("pad", "read", "plan")
    assert len(hub.data("tasks")["tasks"]) == 1

    # At `auto` the CLI's own reviewer judges a risky command, where it has one.
    hub.ok("set", talk.task, "--permissions", "auto")
    model.script(zero("pad", "list"), spawn, "ok")
    talk.send()
    if cli == "claude":  # a scripted model gives it no verdict
        assert "helper" in talk.answer("--yes")["code"]
    assert talk.result() == "ok"
    assert len(hub.data("tasks")["tasks"]) == 2
    assert cli != "codex" or "helper" in model.asides[-1].text
