import pytest

from tests.support.nats_server import NatsServer
from zero_nats import consumer, service, status


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    """For the hubs in this process."""
    monkeypatch.setattr(status, "_POLL_SECONDS", 0.1)
    monkeypatch.setattr(consumer, "_POLL_SECONDS", 0.2)
    monkeypatch.setattr(service, "_LONGEST_PAUSE", 1)


@pytest.fixture
def start_server(tmp_path):
    started = []

    def start(*options, **how):
        started.append(NatsServer(tmp_path / f"nats{len(started)}", *options, **how))
        return started[-1].start()

    yield start
    for each in started:
        each.kill()


@pytest.fixture
def server(start_server):
    return start_server()
