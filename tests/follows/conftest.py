import pytest

from tests.support.feed import Feed


@pytest.fixture
def feed():
    return Feed()


@pytest.fixture
def hub(start_hub, feed):
    return start_hub({"feed": feed})


@pytest.fixture
def task(hub):
    return hub.spawn("Watch it", "--follow", "feed:a")
