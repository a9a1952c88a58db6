"""A plugin whose agent reports nonsense, and ends some turns with more of it."""

import random

from zero_hub.api import ToolCall, hookimpl
from zero_hub.api.agents import Agent, Ending, Limit, Outcome, Provider, Said, SessionId, Usage

REPORTS = [
    SessionId(42),
    Usage(cost="0.02"),
    Usage(limits=[Limit("day", None)]),
    Said(7),
    ToolCall(1, "Bash", ["ls"]),
    None,
]
OUTCOMES = [Outcome(Ending.COMPLETED, None), Outcome("over"), None, Outcome(Ending.COMPLETED, "ok")]


class WrongAgent(Agent):
    def __init__(self, host):
        self._host = host

    async def turn(self, prompt):
        for report in REPORTS:
            self._host.report(report)
        return random.choice(OUTCOMES)

    async def interrupt(self):
        return


class WrongProvider(Provider):
    name = "wrong"
    command = ("true",)

    async def start(self, launch, host, ctx):
        return WrongAgent(host)


@hookimpl
def zero_providers():
    return [WrongProvider()]
