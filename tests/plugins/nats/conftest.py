import pytest

from tests.support.nats_server import NatsServer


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
