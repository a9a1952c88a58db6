from contextlib import closing

import pytest

from tests.support.slack import TOKEN, Slack


@pytest.fixture
def slack():
    with closing(Slack()) as server:
        yield server


@pytest.fixture
def hub(start_hub, slack):
    """Nothing is read until a test polls, or a push comes."""
    settings = {"api_url": slack.url, "poll_seconds": 3600, "requests_per_minute": 60_000}
    hub = start_hub(env={"SLACK_TOKEN": TOKEN}, slack=settings)
    slack.now = hub.now
    return hub


@pytest.fixture
def task(hub):
    return hub.spawn()
