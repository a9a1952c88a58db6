import pytest

from tests.support.tracker import Tracker


@pytest.fixture
def tracker():
    return Tracker()


@pytest.fixture
def hub(start_hub, tracker):
    return start_hub({"feed": tracker})
