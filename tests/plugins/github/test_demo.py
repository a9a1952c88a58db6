import asyncio
import subprocess
import sys

import psutil
import pytest

from tests.support.github_standin import FullStandIn
from zero_github.demo import scenario, scratch_hub
from zero_hub.api import ZeroError


def test_the_demo_runs_and_leaves_nothing_behind(daemon):
    before = sorted(daemon.root.rglob("*"))
    with daemon.popen("demo", env={"GH_TOKEN": "the-persons-own"}) as demo:
        printed, errors = demo.communicate()
    assert (demo.returncode, errors) == (0, "")
    for part in (
        "Stand-ins:",
        "assert 6 == 5",
        "bob requested changes",
        "was merged",
        "2 wake-ups",
    ):
        assert part in printed
    assert sorted(daemon.root.rglob("*")) == before
    folders = [process.info["cwd"] or "" for process in psutil.process_iter(["cwd"])]
    assert [folder for folder in folders if folder.startswith(str(daemon.root))] == []


def test_a_demo_that_is_killed_clears_up(daemon):
    with daemon.popen("demo") as demo:
        next(line for line in demo.stdout if line.startswith("you"))
        demo.terminate()
        assert "was stopped" in demo.communicate()[1]
    assert list((daemon.root / "tmp").iterdir()) == []


def test_the_demo_fails_if_the_task_is_not_woken(monkeypatch):
    monkeypatch.setattr(scratch_hub, "StandIn", FullStandIn)

    async def play():
        async with scratch_hub.scratch_hub() as scene:
            async for beat in scenario.play(scene):
                if beat.who == "agent":
                    scene.github.fail()
                    monkeypatch.setattr(scratch_hub, "_PATIENCE_SECONDS", 0.2)

    with pytest.raises(ZeroError, match="turn 2 never began"):
        asyncio.run(play())


def test_the_hub_loads_neither_the_demo_nor_pygithub():
    code = "import sys, zero_github.poll.scheduler, zero_github.targets.resolve;print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, env={}).split()
    assert not {"github", "zero_github.standin", "zero_github.demo"} & set(loaded)
