"""What is particular to Gitea, against the real server. tests/forges has what all forges share."""

import pytest

from tests.forges.conftest import Listener
from tests.support.gitea import PERSON


@pytest.fixture
def repo(gitea):
    return gitea.repo()


@pytest.fixture
def hub_as(gitea, start_hub):
    def start(login, env=None, **settings):
        return start_hub(
            env={"GITEA_TOKEN": gitea.tokens[login], **(env or {})},
            wake={"settle_seconds": 0},
            gitea={"hosts": {gitea.host: {}}, **settings},
        )

    return start


@pytest.fixture
def hub(hub_as):
    return hub_as(PERSON)


def follower(hub, target):
    return Listener(hub, hub.spawn("Look after it", "--follow", target))
