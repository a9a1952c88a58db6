from dataclasses import dataclass

import pytest

from tests.support.clocks import stop_the_clock
from tests.support.github import tick
from tests.support.github_standin import FullIssue, FullStandIn
from tests.support.github_standin.graphql_api import serve_graphql
from tests.support.github_standin.openapi import check_rest
from zero_hub.api import ToolCall
from zero_hub.testing import Hub


@pytest.fixture
def github():
    """It speaks REST alone until a test asks for `with_graphql`."""
    with FullStandIn() as standin:
        yield standin


@pytest.fixture
def described(github):
    faults = check_rest(github)
    yield
    assert faults == []


@pytest.fixture
def with_graphql(github):
    return serve_graphql(github)


@pytest.fixture
def hub(start_hub, github):
    hub = stop_the_clock(start_hub(env=github.env, github=github.settings))
    github.now = hub.now
    return hub


@dataclass
class Followed:
    hub: Hub
    item: FullIssue
    task: str
    told: int = 1

    def wake_ups(self):
        """The turns since the last look."""
        self.hub.ok("wait", self.task)
        turns = self.hub.agent.turns(self.task)[self.told :]
        self.told += len(turns)
        return [turn.text for turn in turns]

    def news(self):
        """Read now, as after a push."""
        self.hub.poll()
        return self.wake_ups()

    def one(self):
        (text,) = self.news()
        return text

    def after(self, *spans):
        """Let time pass, with the reads that fall due."""
        for seconds in spans:
            tick(self.hub, seconds)
        return self.wake_ups()

    def in_a_turn(self, command, printed, effect):
        """The wake-ups that follow a tool call of the task's."""

        def work(turn):
            turn.host.report(ToolCall("1", "Bash", command))
            effect()
            turn.host.report(ToolCall("1", "Bash", command, printed))
            return "ok"

        idle, self.hub.agent.script = self.hub.agent.script, work
        self.hub.ok("send", self.task, "Go")
        assert self.wake_ups() == ["Go"]
        self.hub.agent.script = idle
        return self.news()

    @property
    def first(self):
        return self.hub.agent.turn(self.task, 1).text

    @property
    def row(self):
        return self.hub.data("following", "--session", self.task)["follows"][0]


@pytest.fixture
def follow(hub):
    def start(item, link=None):
        # On a tick, so that the next falls due a whole poll later.
        hub.advance(30 - hub.now() % 30)
        return Followed(hub, item, hub.spawn("Look after it", "--follow", link or item.url))

    return start


@pytest.fixture
def pull(hub, github):
    return github.pull()


@pytest.fixture
def pr(follow, pull):
    return follow(pull)
