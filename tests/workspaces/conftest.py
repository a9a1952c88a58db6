import pytest

from tests.support import tools
from tests.support.feed import Feed
from tests.support.forge import LocalForge


@pytest.fixture
def feed():
    return Feed()


@pytest.fixture
def forge(hub, feed):
    return LocalForge(hub, feed)


@pytest.fixture
def hub(start_hub, feed):
    hub = start_hub({"feed": feed})
    hub.env["PATH"] += f":{tools.CONDA}"
    return hub
