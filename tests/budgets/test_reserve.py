import pytest

from zero_hub.api.agents import Asked, AskKind, Card, Limit, Usage
from zero_hub.testing import wait_for


def use(hub, spender, task, used):
    spender.report(task, Usage(limits=(Limit("5h", used, hub.now() + 3600), Limit("7d", 0.2))))
    wait_for(lambda: "5h" in str(hub.data("usage")))
    hub.ok("notify", task, "The build ended")
    hub.advance(5)


def test_turns_that_nobody_asked_for_wait_visibly_for_the_reset(hub, spender):
    task = spender.spawn()
    use(hub, spender, task, 0.93)
    hub.restart()
    row = hub.row(task)
    assert (row["state"], row["group"], len(hub.agent.turns(task))) == ("waiting", "waiting", 1)
    assert "recorder's 5h window has 7% left, which is kept for you" in row["reason"]
    hub.advance(3600)
    assert "The build ended" in hub.agent.turn(task, 2).text


def test_the_persons_messages_and_answers_go_through(hub, spender):
    task = spender.spawn()
    use(hub, spender, task, 0.99)
    hub.ok("send", task, "Carry on")
    text = hub.agent.turn(task, 2).text
    assert "Carry on" in text
    assert "The build ended" in text
    spender.report(task, Asked(Card(AskKind.QUESTION, "Which colour?")))
    hub.ok("answer", hub.next_ask()["id"], "Green")
    assert "Green" in hub.agent.turn(task, 3).text


@pytest.mark.parametrize(("used", "percent"), [(0.9, 10), (1.02, 0)])
def test_nothing_waits_outside_the_reserve(hub, spender, used, percent):
    hub.configure(budget={"reserve_percent": percent})
    task = spender.spawn()
    use(hub, spender, task, used)
    assert "The build ended" in hub.agent.turn(task, 2).text
