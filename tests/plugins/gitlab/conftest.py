"""What is particular to GitLab, against its stand-in. tests/forges has what all forges share."""

import pytest

from tests.forges.conftest import Listener, eventually
from tests.support.forge import LocalForge
from tests.support.gitlab import GitLabStandIn


@pytest.fixture
def lab():
    with GitLabStandIn() as lab:
        yield lab


@pytest.fixture
def project(lab):
    return lab.project()


@pytest.fixture
def hub_with(lab, start_hub):
    def start(env, **settings):
        hub = start_hub(env=env, wake={"settle_seconds": 0}, gitlab=lab.settings | settings)
        lab.now = hub.now
        return hub

    return start


@pytest.fixture
def hub(lab, hub_with):
    return hub_with(lab.env)


@pytest.fixture
def mr(hub, project):
    return project.merge_request()


@pytest.fixture
def clone(hub, lab, project):
    remote = LocalForge(hub, host=lab.host, name=project.path)
    project.serve_from(remote.bare)
    return remote


class Follower(Listener):
    def __init__(self, hub, target):
        super().__init__(hub, hub.spawn("Look after it", "--follow", target))

    def news(self):
        """What one read tells it, with all that waited for a wake-up."""
        self.hub.poll()
        self.hub.ok("send", self.task, "Anything?")
        return self.hears("Anything?")


def status(hub, target):
    """How it stands, as a new follower is told."""
    return Follower(hub, target).first


def owner_of(hub, mr):
    """A task that has opened it."""
    task = Listener(hub, hub.spawn())
    task.call(lambda: ("glab mr create --fill --yes", f"{mr.url}\n"))
    eventually(hub, lambda: hub.data("following")["follows"])
    return task


def pass_time(hub, seconds):
    """Up to the first look after so many seconds, which reads only what shows a change."""
    hub.advance(seconds)
    now = hub.now()
    rows = lambda: hub.data("following")["follows"]  # noqa: E731
    eventually(hub, lambda: all(row["nextRead"] > now for row in rows()), step=0)
