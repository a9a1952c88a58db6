import pytest

from tests.support.phone import Pager


@pytest.fixture
def pager():
    return Pager()


@pytest.fixture
def hub(start_hub, pager):
    hub = start_hub({"pager": pager}, env={"DEPLOY_TOKEN": "hunter2-hunter2"})
    pager.pair(hub)
    return hub
