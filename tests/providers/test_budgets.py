"""Costs and caps with the real CLIs."""

import json

import pytest

from tests.support.spending import CALL_COST, subagent_call
from tests.support.steps import Hold, Shell
from zero_hub.testing import wait_for

pytestmark = pytest.mark.slow


def subagents_allowed(cli):
    """The scripted model gives no verdict for Claude Code's `auto`, which would then ask."""
    return ("--permissions", "approval-required") if cli == "claude" else ()


def spent(hub):
    return hub.data("cost")["total"]["cost"]


def cut_off(cli, agents=1):
    """Codex does not wait for the hub, so each agent's next request may leave before it stops."""
    return agents if cli == "codex" else 0


def test_a_cap_holds_within_a_turn_and_the_task_goes_on_when_it_is_raised(hub, model, talk, cli):
    price = CALL_COST[cli]
    model.script(*[Shell("true")] * 4)
    model.default = Hold()
    talk.begin("--budget", f"{price * 3.5:.6f}")
    card = hub.next_ask()
    wait_for(lambda: not talk.processes())
    assert card["kind"] == "budget"
    assert 4 <= len(model.requests) <= 4 + cut_off(cli)
    assert spent(hub) == pytest.approx(price * 4)

    model.default = "Finished"
    hub.ok("answer", card["id"], "--yes")
    assert talk.result() == "Finished"
    assert "quince" in model.heard("A budget ran out").text
    assert spent(hub) == pytest.approx(price * 5)
    assert hub.data("cost")["total"]["estimated"] == (cli == "codex")


def test_a_cap_stops_a_subagent(hub, model, talk, cli):
    price = CALL_COST[cli]
    model.script(subagent_call(cli), *[Shell("true")] * 6)
    model.default = Hold()
    talk.begin(*subagents_allowed(cli), "--budget", f"{price * 5.5:.6f}")
    hub.next_ask()
    wait_for(lambda: not talk.processes())
    # Two agents are running, and only Claude Code reports the parent's call before its tool ends.
    assert 6 <= len(model.requests) <= (6 if cli == "claude" else 7) + cut_off(cli, agents=2)
    assert spent(hub) >= price * 6 - 1e-9


def test_each_call_is_charged_once_through_subagents_kills_and_forks(hub, model, talk, cli):
    price = CALL_COST[cli]
    model.script(subagent_call(cli))
    talk.begin(*subagents_allowed(cli), "--budget", "5").result()
    wait_for(lambda: len(model.requests) >= 3 and not talk.rest()["queued"])
    wait_for(lambda: spent(hub) == pytest.approx(price * len(model.requests)))
    model.script(Shell("true"), cut := Hold())
    talk.send()
    cut.wait()
    wait_for(lambda: spent(hub) == pytest.approx(price * (len(model.requests) - 1)))
    talk.processes()[0].kill()
    assert talk.rest()["state"] == "failed"
    talk.send().result()
    assert hub.row(talk.task)["cost"] == pytest.approx(price * (len(model.requests) - 1))
    fork = hub.ok("fork", talk.task, "Go on", "--beside")
    hub.ok("wait", fork)
    assert hub.row(fork)["cost"] == pytest.approx(price)


def test_an_answer_that_reaches_the_cap_is_kept_and_so_is_a_titles_cost(hub, model, talk, cli):
    price = CALL_COST[cli]
    hub.configure(tasks={"auto_title": True})
    model.script("First")
    talk.begin("--budget", f"{price * 2.5:.6f}").result()
    wait_for(lambda: spent(hub) == pytest.approx(price * 2))
    model.script("Last")
    assert talk.send().result() == "Last"
    assert spent(hub) == pytest.approx(price * 3)
    assert hub.data("list")["asks"] == []


def test_a_cap_holds_where_opencode_has_no_price_for_the_model(hub, model, talk):
    model.install(hub, "opencode")
    models = {"gateway": {"id": "claude-sonnet-4-5", "tool_call": True}}
    settings = json.dumps({"provider": {"mock": {"models": models}}})
    (hub.folder / "opencode.json").write_text(settings)
    hub.ok("workspaces", "add")
    price = (100 * 3 + 7 * 15) / 1e6
    model.default = Shell("true")
    talk.begin("--model", "mock/gateway", "--budget", f"{price * 1.5:.6f}")
    card = hub.next_ask()
    wait_for(lambda: not talk.processes())
    assert (card["kind"], len(model.requests)) == ("budget", 2)
    assert (spent(hub), hub.data("cost")["total"]["estimated"]) == (pytest.approx(price * 2), True)


def test_claude_code_in_a_terminal_cannot_have_a_budget(hub, model):
    model.install(hub, "claude")
    assert "no cost in a terminal" in hub.fails("spawn", "Go", "--terminal", "--budget", "1")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_nearly_used_window_is_kept_for_the_person(hub, model, talk, name):
    model.install(hub, name, subscription=True)
    model.limits = (0.95, hub.now() + 3600)
    talk.begin().result()
    wait_for(lambda: hub.data("usage")["limits"])
    assert "5h window has 5% left" in hub.ok("notify", talk.task, "The build ended")
    hub.advance(60)
    assert (talk.rest()["state"], len(model.requests)) == ("waiting", 1)
    talk.send("Look now").result()
    assert "The build ended" in model.heard("Look now").new
