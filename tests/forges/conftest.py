"""One contract for every forge. Each test drives a real hub, and `adapters/` has the forges.

A forge may take any number of reads to see a change, so a test lets time pass until the news has
come. To show that something is never told, it waits for a later comment.
"""

import itertools

import pytest

from tests.forges.adapters.gitea import GiteaAdapter
from tests.forges.adapters.github import GitHubAdapter
from tests.forges.adapters.gitlab import GitLabAdapter
from tests.forges.adapters.interface import COLLEAGUE
from zero_hub.api import ToolCall
from zero_hub.follows.poller import Poller
from zero_hub.testing import wait_for

ADAPTERS = [
    pytest.param(GitHubAdapter, id="github"),
    pytest.param(GitLabAdapter, id="gitlab"),
    pytest.param(GiteaAdapter, id="gitea", marks=pytest.mark.slow),
]


@pytest.fixture(params=ADAPTERS)
def forge(request):
    return request.param(request)


@pytest.fixture
def hub(forge, start_hub):
    hub = start_hub(env=forge.env, wake={"settle_seconds": 0}, **{forge.name: forge.settings})
    forge.attach(hub)
    return hub


@pytest.fixture
def pull(hub, forge):
    return forge.pull()


@pytest.fixture
def agent(hub, pull):
    """A task that follows the pull request."""
    return Listener(hub, hub.spawn("Look after it", "--follow", pull.url))


@pytest.fixture
def owner(hub, forge):
    """A task that has opened a pull request, which is its `pull`."""

    def open_it():
        task.pull = forge.pull()
        return forge.open_command(task.pull)

    task = Listener(hub, hub.spawn())
    task.call(open_it)
    wait_for(lambda: hub.data("following")["follows"])
    return task


def eventually(hub, found, step=10):
    """Move the clock on, with the reads that fall due, until `found` gives something."""

    def reading(services):
        poller = services[Poller]
        return any(poller.health(topic.id).reading for topic in poller.topics.all())

    def look():
        if not (value := found()) and not hub.inside(reading):
            hub.advance(step)
        return value

    return wait_for(look, 90)


def cards(hub):
    return [ask for ask in hub.data("list")["asks"] if ask["state"] == "open"]


class Listener:
    """What a task is sent."""

    def __init__(self, hub, task):
        self.hub, self.task, self._told = hub, task, 1
        self._markers = (f"Marker {number}." for number in itertools.count())

    @property
    def first(self):
        return self.hub.agent.turn(self.task, 1).text

    def hears(self, *words, step=10):
        """Wait for all of these, and give all that came since the last look."""
        try:
            eventually(self.hub, lambda: all(each in self._unread() for each in words), step)
        except AssertionError:
            pytest.fail(f"It never heard {words}:\n{self._unread()}\n{self.hub.ok('following')}")
        self.hub.ok("wait", self.task)
        turns = self.hub.agent.turns(self.task)[self._told :]
        self._told += len(turns)
        return "\n".join(turn.text for turn in turns)

    def hears_up_to_now(self, item):
        """All that it is told of what has happened to the item so far."""
        item.comment(COLLEAGUE, marker := next(self._markers))
        return self.hears(marker)

    def call(self, effect):
        """Have it make one tool call. `effect` does the work, and gives the command and output."""

        def work(turn):
            self.hub.agent.script = idle
            turn.host.report(ToolCall("1", "Bash", ""))
            turn.host.report(ToolCall("1", "Bash", *effect()))
            return "ok"

        idle, self.hub.agent.script = self.hub.agent.script, work
        self.hub.ok("send", self.task, "Go")
        self.hub.ok("wait", self.task)

    def _unread(self):
        return "\n".join(turn.text for turn in self.hub.agent.turns(self.task)[self._told :])
