"""The same behaviours, from each of the real CLIs."""

import pytest

from tests.support.steps import Mcp


@pytest.fixture(params=["claude", "codex", "opencode"])
def cli(request, hub, model):
    model.install(hub, request.param)
    return request.param


def test_a_conversation(cli, hub, model):
    model.script(Mcp("zero_note", {"text": "half way"}), "First answer.", "Second answer.")
    task = hub.spawn("Remember the word quince")
    assert hub.ok("result", task) == "First answer."
    assert "You run as a task of Zero Hub" in model.request(1).text
    assert "half way" in str(hub.row(task))

    hub.restart()
    hub.ok("send", task, "What was the word?")
    hub.ok("wait", task)
    assert hub.ok("result", task) == "Second answer."
    assert "quince" in model.request(3).text
