import pytest

from zero_hub.api.agents import Spent
from zero_hub.testing import wait_for


@pytest.fixture
def spender(hub):
    return Spender(hub)


class Spender:
    """Drives tasks whose recording agent spends when it is told to."""

    def __init__(self, hub):
        self.hub = hub

    def spawn(self, *options, **how):
        """A task that has had its first turn."""
        task = self.hub.ok("spawn", "Work", *options, **how)
        self.hub.agent.turn(task, 1)
        self.hub.ok("wait", task)
        return task

    def report(self, task, report):
        self.hub.agent.turns(task)[-1].host.report(report)

    def spend(self, task, cost):
        before = self.hub.row(task)["cost"] or 0
        self.report(task, Spent(cost, 100))
        wait_for(lambda: self.hub.row(task)["cost"] == pytest.approx(before + cost))

    def cards(self):
        return [ask for ask in self.hub.data("list")["asks"] if ask["kind"] == "budget"]

    def card(self):
        (card,) = wait_for(self.cards)
        return card

    def is_held(self, task):
        """Send it a message, and say whether that has to wait for a budget."""
        before = len(self.hub.agent.turns(task))
        self.hub.ok("send", task, "More")
        self.hub.ok("wait", task)
        return len(self.hub.agent.turns(task)) == before and self.hub.row(task)["state"] == "paused"
