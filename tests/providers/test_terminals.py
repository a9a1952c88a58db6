"""Codex and OpenCode in their own interfaces, which join the conversation that the hub drives."""

import pytest

from tests.support import tools
from tests.support.steps import Hold, Shell
from tests.support.terminals import accept, attached, screen, shows
from zero_hub.testing import wait_for


@pytest.mark.parametrize("name", ["codex", "opencode"])
def test_the_hub_and_the_person_share_one_conversation(hub, model, name):
    tools.program("tmux")
    model.install(hub, name)
    if name == "codex":  # the person's own, wider, defaults must not come in through the interface
        config = hub.root / "home/.codex/config.toml"
        wide = 'sandbox_mode = "danger-full-access"\napproval_policy = "never"\n'
        config.write_text(wide + config.read_text())
    made = hub.folder / "made"
    model.script(*["A title"] * 3, when="trailing punctuation")  # Codex's interface asks for one
    model.script("Hello from the model\n[zero: waiting]", held := Hold("Typed answer"))
    task = hub.spawn("Start here", "--terminal", "--permissions", "approval-required")
    with attached(hub, task) as keys:
        shows(hub, task, "Hello from the model")
        keys("my own words")
        shows(hub, task, "my own words")
        accept(hub, task, keys, until=held.reached.is_set)
        model.heard("my own words")
        wait_for(lambda: hub.row(task)["state"] == "working")
        model.script(Shell(f"touch {made}", escalate=True))
        assert "Queued" in hub.ok("send", task, "Sent meanwhile")
        held.release()
        assert "Typed answer" in model.heard("Sent meanwhile").text
        ask = hub.next_ask()
        assert not made.exists()
        hub.ok("answer", ask["id"], "--yes")
        hub.ok("wait", task)
        assert made.exists()
        shows(hub, task, "Sent meanwhile")
    assert "my own words" in hub.ok("read", task)

    hub.restart()
    assert not screen(hub, task)
    if name == "codex":  # OpenCode does the same, but takes long to start
        with attached(hub, task):
            shows(hub, task, "Sent meanwhile")
