"""The pytest plugin."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

from zero_hub.testing.daemon import Daemon
from zero_hub.testing.hub import Hub
from zero_hub.testing.website import Website


@pytest.fixture
def start_hub(tmp_path: Path) -> Iterator[Callable[..., Hub]]:
    """`start_hub(plugins={"name": module}, env={...}, **sections of config.yaml)`."""
    hubs: list[Hub] = []

    def start(
        plugins: Mapping[str, object] | None = None,
        env: Mapping[str, str] | None = None,
        **settings: Any,
    ) -> Hub:
        hub = Hub(tmp_path / f"hub{len(hubs)}", plugins, env)
        hubs.append(hub)
        hub.configure(**settings)
        hub.start()
        return hub

    yield start
    for hub in hubs:
        hub.stop()


@pytest.fixture
def hub(start_hub: Callable[..., Hub]) -> Hub:
    """A running hub with the installed plugins and the recording agent."""
    return start_hub()


@pytest.fixture
def daemon(tmp_path: Path) -> Iterator[Daemon]:
    """A scratch home whose hub is a process of its own."""
    scratch = Daemon(tmp_path / "daemon")
    yield scratch
    scratch.stop()


@pytest.fixture
def website() -> Iterator[Website]:
    """A web server on loopback."""
    site = Website()
    yield site
    site.close()
