"""Runs every command of docs/first-night.md, and holds its output to what the page shows."""

import json
import re
import shlex
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.forge import LocalForge
from tests.support.github import tick
from tests.support.github_standin.lists import SearchStandIn
from tests.support.ntfy import NtfyServer
from tests.support.tracker import fates, started
from zero_hub.api import ToolCall
from zero_hub.api.agents import Spent
from zero_hub.testing import wait_for

PAGE = Path(__file__).parents[1] / "docs/first-night.md"
ID = r"\b[atw]_[a-z0-9]+\b"


def steps():
    """Each command on the page, with the output that it shows, or None if it shows none."""
    for kind, block in re.findall(r"```(sh|console)\n(.*?)```", PAGE.read_text(), re.S):
        if kind == "sh":
            yield from ((line, None) for line in block.splitlines())
        else:
            yield from (step.split("\n", 1) for step in re.split(r"^\$ ", block, flags=re.M)[1:])


def steady(output):
    """The output's words, less the ids, commits and times that differ from run to run."""
    varying = rf"{ID}|\b[0-9a-f]{{7,}}\b|\b\d+[smh]\b|\bnow\b|\w+ \d\d:\d\d"
    return re.sub(varying, "…", output).split()


class Reader:
    """Types the page's commands in their order."""

    def __init__(self, hub):
        self.hub, self.left = hub, list(steps())

    def run(self, start, *more, with_id=""):
        line, shown = self.left.pop(0)
        assert line.startswith(f"zero {start}")
        printed = self.hub.ok(*shlex.split(re.sub(ID, with_id, line))[1:], *more)
        as_shown = printed.replace(str(self.hub.home), "/home/you/.zero")
        assert shown is None or steady(as_shown) == steady(shown), printed
        return printed


@pytest.fixture
def github():
    with SearchStandIn() as standin:
        standin.repo()
        yield standin


@pytest.fixture
def hub(start_hub, github, tmp_path):
    """Its PATH has no agent CLI, and its npm and service managers do nothing."""
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("git", "sh", "bash", "true"):
        (programs / name).symlink_to(shutil.which(name))
    for name in ("npm", "systemctl", "launchctl"):
        (programs / name).write_text(f"#!/bin/sh\necho {name} >> {programs}/calls\n")
        (programs / name).chmod(0o755)
    hub = start_hub(env={**github.env, "PATH": str(programs)}, github=github.settings)
    github.now = hub.now
    return hub


@pytest.fixture
def ntfy(tmp_path):
    with closing(NtfyServer(tmp_path / "ntfy")) as server:
        yield server


@pytest.mark.slow
def test_the_guide_works_as_written(hub, github, ntfy, tmp_path):
    forge, reader, pulls = LocalForge(hub, host="github.com"), Reader(hub), []

    def agent(turn):
        if "Fix this" not in turn.text:
            return "Nothing more to do.\n[zero: waiting]"
        turn.host.report(Spent(0.42))
        if "Drop the old column" in turn.text:
            question = ["Keep a copy of the column's data?", "--option", "Yes", "--option", "No"]
            return f"[zero: asked {hub.ok('ask', *question, '--async', task=turn.task)}]"
        (turn.launch.folder / "parser.py").write_text("new\n" * 42)
        forge.git(turn.launch.folder, "add", ".")
        forge.git(turn.launch.folder, "commit", "-m", "Accept empty input")
        turn.host.report(ToolCall("1", "Bash", "gh pr create"))
        pulls.append(github.pull(title="Accept empty input"))
        turn.host.report(ToolCall("1", "Bash", "gh pr create", pulls[0].url))
        return "I opened a pull request.\n[zero: waiting]"

    forge.push("parser.py", text="old\n" * 7)
    hub.agent.script = agent
    reader.run("doctor")
    reader.run("workspaces add")
    reader.run("config set")
    reader.run("rule add")
    reader.run("hub install")
    topic = json.loads(reader.run("phone ntfy", "--url", ntfy.url, "--json"))["data"]["topic"]

    for count, title in enumerate(["Empty input crashes", "Drop the old column"], 1):
        github.label(github.issue(title=title))
        fates(hub)
        tasks = started(hub, count)
        hub.agent.turn(tasks[-1], 1)
        hub.ok("wait", tasks[-1])
    fixer, asker = tasks
    assert (tmp_path / "bin/calls").read_text().split().count("npm") == 2
    question = hub.next_ask()["id"]
    (pull,) = pulls
    wait_for(lambda: "its own" in hub.ok("following", "--session", fixer))
    pull.check("tests", "success")
    pull.review("bob", "", "APPROVED")
    wait_for(lambda: tick(hub) or len(hub.data("list")["asks"]) == 2)
    hub.ok("wait", fixer)
    ntfy.message(topic, "Merge it?")

    reader.run("summary")
    reader.run("list")
    reader.run("answer", with_id=question)
    assert "data?):\nYes, in a table" in hub.agent.turn(asker, 2).text
    reader.run("diff", with_id=fixer)
    reader.run("merge", with_id=fixer)
    assert pull.merged_by
    reader.run("rule pause")
    assert reader.left == []
