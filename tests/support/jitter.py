"""A pytest plugin that delays a hub's loops and threads, and the test's calls, at random."""

import asyncio
import random
import time
from concurrent.futures.thread import _WorkItem

import pytest

from zero_hub.testing import Hub
from zero_hub.testing.scratch import Scratch


def delayed(function, usual, rare):
    """Half of the calls first wait up to `usual` seconds, and one in twenty up to `rare`."""

    def call(*args, **named):
        (longest,) = random.choices([0, usual, rare], [9, 10, 1])
        time.sleep(random.uniform(0, longest))
        return function(*args, **named)

    return call


@pytest.fixture(autouse=True, scope="session")
def _jitter():
    with pytest.MonkeyPatch.context() as patch:
        for owner, name, usual, rare in [
            (asyncio.BaseEventLoop, "_run_once", 0.008, 0.03),
            (_WorkItem, "run", 0.02, 0.08),
            (Scratch, "zero", 0.05, 0.25),
            (Hub, "_await", 0.05, 0.25),
        ]:
            patch.setattr(owner, name, delayed(getattr(owner, name), usual, rare))
        yield
