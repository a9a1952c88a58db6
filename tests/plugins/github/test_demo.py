import asyncio
import subprocess
import sys

import psutil
import pytest

from zero_github.demo import scenario, scratch_hub
from zero_hub.api import ZeroError


@pytest.mark.slow
def test_the_demo_goes_from_the_label_to_the_merge_and_leaves_nothing_behind(daemon):
    before = sorted(daemon.root.rglob("*"))
    theirs = {"GH_TOKEN": "the-persons-own", "GIT_DIR": str(daemon.root / "their.git")}
    with daemon.popen("demo", env=theirs) as demo:
        printed, errors = demo.communicate()
    assert (demo.returncode, errors) == (0, "")
    story = (
        "│ Added the rule fix",
        "│ > bob added the label agent",
        "assert 6 == 5",
        "│ > bob requested changes",
        "│ Should a failed upload raise an error?",
        "│ Merge it?",
        "was merged into main",
        "removes its worktree",
        "1 merged",
    )
    places = [printed.index(part) for part in story]
    assert places == sorted(places)
    assert str(daemon.root) not in printed
    assert sorted(daemon.root.rglob("*")) == before
    folders = [process.info["cwd"] or "" for process in psutil.process_iter(["cwd"])]
    assert [folder for folder in folders if folder.startswith(str(daemon.root))] == []


def test_a_demo_that_is_killed_clears_up(daemon):
    with daemon.popen("demo") as demo:
        next(line for line in demo.stdout if line.startswith("you"))
        demo.terminate()
        assert "was stopped" in demo.communicate()[1]
    assert list((daemon.root / "tmp").iterdir()) == []


def test_the_demo_fails_if_no_task_starts(monkeypatch):
    monkeypatch.setattr(scratch_hub, "_PATIENCE_SECONDS", 0.2)

    async def play():
        async with scratch_hub.scratch_hub(None) as hub:
            issue = scenario.label(hub, *scenario.UPLOADS)  # and there is no rule
            await anext(scenario.fix_uploads(hub, issue))

    with pytest.raises(ZeroError, match="waited in vain for the agent to be told 'Try five"):
        asyncio.run(play())


def test_the_demo_says_that_it_needs_git(daemon):
    with daemon.popen("demo", env={"PATH": str(daemon.folder)}) as demo:
        assert "The demo needs git" in demo.communicate()[1]


def test_the_hub_loads_neither_the_demo_nor_pygithub():
    code = "import sys, zero_github.poll.scheduler, zero_github.targets.resolve;print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, env={}).split()
    assert not {"github", "zero_github.standin", "zero_github.demo"} & set(loaded)
