import pytest

from tests.support.github_standin.lists import SearchStandIn
from tests.support.lists import TopicReads


@pytest.fixture
def github():
    with SearchStandIn() as standin:
        standin.repo()
        yield standin


@pytest.fixture
def reads(hub, described):
    return lambda target: TopicReads(hub, "github", target)
