"""The real tmux, around a plain program."""

import asyncio
import os

from tests.support import tools
from zero_hub.agents.tmux import Tmux


async def last_words(place):
    place.mkdir()
    screen = await Tmux.serve(place.name, place, {"PATH": os.environ["PATH"], "HOME": str(place)})
    try:
        await screen.show("t", ["sh", "-c", "echo Bye; kill -9 $$"], place)
        return await asyncio.wait_for(screen.ended(), 60)
    finally:
        if screen.server.returncode is None:
            screen.server.kill()
        await screen.server.communicate()


def test_the_end_of_a_program_is_never_missed(tmp_path):
    """Left to itself, Debian's tmux misses about one in twenty, and drops some last words."""
    tools.program("tmux")

    async def many():
        return await asyncio.gather(*(last_words(tmp_path / f"r{n}") for n in range(40)))

    assert asyncio.run(many()) == ["Bye"] * 40
