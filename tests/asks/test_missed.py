"""A go-ahead that expires was a no, and a late yes is only a message."""

import asyncio

import pytest

from tests.support.mishaps import at_rest, run
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.operations.asks import AskOperations
from zero_hub.testing import wait_for

CARD = Card(AskKind.PERMISSION, "Allow Bash?", code="rm -r build", always="rm")


@pytest.fixture
def task(hub):
    hub.configure(tasks={"idle_minutes": 600})  # a prompt goes with its agent
    return run(hub, "[zero: waiting]")


def prompt(hub, task):
    return hub.inside(lambda parts: asyncio.ensure_future(parts[AskAnswers].prompt(task, CARD)))


@pytest.fixture
def missed(hub, task):
    waiting = prompt(hub, task)
    card = hub.next_ask()["id"]
    hub.advance(3601)
    wait_for(waiting.done)
    assert waiting.result() == Answer(AskState.EXPIRED)
    return card


def test_a_missed_permission_stays_in_view_and_a_late_yes_is_a_message(hub, task, missed):
    hub.restart()
    assert [(a["id"], a["missed"]) for a in hub.data("list")["asks"]] == [(missed, True)]
    row = hub.row(task)
    assert row["group"] == "needs-you"
    assert row["reason"] == f"{missed} was missed: Allow Bash? rm -r build"
    assert f"zero answer {missed} --yes   # Tell it yes" in hub.ok("status", missed)
    hub.ok("answer", missed, "--yes")
    told = hub.agent.turn(task, 2).text
    assert f"late answer to ask {missed} (rm -r build):\nYes.\nIt had expired, so nothing" in told
    assert (hub.data("list")["asks"], at_rest(hub, task)["group"]) == ([], "stalled")


def test_a_late_no_clears_the_card_and_wakes_nobody(hub, task, missed):
    hub.ok("answer", missed, "--no")
    assert (hub.data("list")["asks"], hub.row(task)["queued"]) == ([], 0)
    assert len(hub.agent.turns(task)) == 1


def test_a_late_yes_runs_and_allows_nothing(hub, task):
    command = ["run", "touch ran", "--why", "To see", "--allow", "touch", "--async"]
    card = hub.ok(*command, task=task)
    hub.advance(3601)
    hub.agent.turn(task, 2)
    hub.ok("answer", card, "--always")
    assert "nothing was run" in hub.agent.turn(task, 3).text
    assert hub.zero("wait", card).code == 3
    assert hub.data("status", hub.ok(*command, task=task))["state"] == "open"
    assert not (hub.folder / "ran").exists()


def test_a_late_yes_never_reaches_the_call_that_was_still_waiting(hub, task):
    waiting = prompt(hub, task)
    card = hub.next_ask()["id"]

    def expire_and_agree(parts):
        parts[AskOperations].clock.advance(3601)
        parts[AskOperations].close(card, Answer(AskState.ANSWERED))

    hub.inside(expire_and_agree)
    wait_for(waiting.done)
    assert waiting.result() == Answer(AskState.EXPIRED)
