import pytest

from tests.support.computers import Cable, pair
from zero_hub.testing import Scratch


@pytest.fixture
def laptop(tmp_path):
    """A computer with no hub of its own."""
    return Scratch(tmp_path / "laptop", {"ZERO_NO_AUTOSTART": "1"})


@pytest.fixture
def desk(hub, laptop):
    """A hub that the laptop knows as `desk`, with the workspace `api`."""
    hub.url, hub.token = pair(laptop, hub)
    hub.ok("workspaces", "add", "--name", "api")
    return hub


@pytest.fixture
def cable():
    made = Cable()
    yield made
    made.close()
