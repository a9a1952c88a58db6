"""Keeps `make bench ARGS=commands` whole. Nothing here is timed."""

from benchmarks.commands import inside, mismatches
from benchmarks.commands.call import command_of
from benchmarks.commands.stage import Stage


def test_every_command_has_a_case_and_those_of_the_hub_work(daemon):
    stage = Stage(daemon)
    commands = {each["name"]: each for each in daemon.data("commands")["commands"]}
    assert mismatches(commands) == set()
    assert mismatches([*commands, "new"]) == {"new"}
    for case, make in inside.CASES.items():
        if not (call := make(stage)).streams:
            daemon.ok(*call.argv(commands[command_of(case)]), stdin=call.stdin)
            call.undo()
