import functools
import gc
import os
import sys
from importlib.metadata import entry_points

import pytest
from hypothesis import HealthCheck, settings

from tests.support.gitea import Gitea
from tests.support.model import ScriptedModel
from zero_hub.api.agents import Provider

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(100_000)  # at the usual 700, collecting takes a seventh of the tests' CPU time


def pytest_collection_finish():
    gc.freeze()  # the tests and the libraries stay, so no collection need walk them


def pytest_itemcollected(item):
    """A test is slow if it has a real Gitea or NATS, or the model that real CLIs talk to."""
    if {"model", "gitea", "start_server"} & set(item.fixturenames):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True, scope="session")
def _no_proxies():
    """A hub on a thread shares this process's variables, and HTTP libraries read these."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        yield


@pytest.fixture(autouse=True, scope="session")
def _entry_points_read_once():
    """Each hub would read those of every installed package, twice. A test that adds a package
    also adds its folder to the path.
    """
    read = functools.cache(lambda path: entry_points())

    def select(group):
        return read(tuple(sys.path)).select(group=group)

    with pytest.MonkeyPatch.context() as patch:
        for module in ("loader", "secrets"):
            patch.setattr(f"zero_hub.host.{module}.entry_points", select)
        yield


@pytest.fixture
def signed_in(monkeypatch):
    """Spares each new hub the CLI starts that check a sign-in. `test_accounts.py` keeps them."""

    async def check(*_):
        return "signed in"

    for provider in ("zero_claude.Claude", "zero_codex.Codex", "zero_opencode.OpenCode"):
        monkeypatch.setattr(f"{provider}.check", check)
    monkeypatch.setattr("zero_claude.Claude.permission_note", Provider.permission_note)


@pytest.fixture
def model(signed_in):
    """A scripted model for the real agent CLIs. `tests/support/model.py` shows its use."""
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture(scope="session")
def gitea(tmp_path_factory):
    """The real Gitea. `tests/support/gitea.py` shows its use."""
    server = Gitea(tmp_path_factory.mktemp("gitea"))
    yield server
    server.close()
