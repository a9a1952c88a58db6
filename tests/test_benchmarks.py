"""Keeps `make bench ARGS=commands` whole. Nothing here is timed."""

import pytest

from benchmarks.commands import inside, mismatches, timing
from benchmarks.commands.call import command_of
from benchmarks.commands.stage import Stage
from tests.support.mcp import Wire


@pytest.mark.slow
def test_every_command_has_a_case_and_those_of_the_hub_work(daemon):
    stage = Stage(daemon)
    commands = {each["name"]: each for each in daemon.data("commands")["commands"]}
    assert mismatches(commands) == set()
    assert mismatches([*commands, "new"]) == {"new"}
    for case, make in inside.CASES.items():
        if not (call := make(stage)).streams:
            daemon.ok(*call.argv(commands[command_of(case)]), stdin=call.stdin)
            call.undo()
    with Wire(daemon, stage.task) as mcp:
        for each in daemon.data("tools")["tools"]:
            if make := inside.CASES.get(each["command"]):
                timing.tool(mcp, each["tool"], call := make(stage))
                call.undo()
