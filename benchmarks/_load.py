"""The plugin that benchmarks install. It uses only the public API."""

import asyncio
import re
import time
from collections.abc import Collection

from zero_hub.api import (
    Batch,
    Context,
    Doings,
    Effect,
    Event,
    MergeResult,
    OwnTopic,
    PullStatus,
    Result,
    Source,
    ToolCall,
    command,
    hookimpl,
)
from zero_hub.api.agents import Agent, Ending, Host, Launch, Outcome, Prompt, Provider, Said

BATCH = 5000
delays: list[float] = []


class Flood(Source):
    """`flood:N` has N events, as fast as the hub will take them."""

    def claim(self, target: str) -> str | None:
        return target if target.startswith("flood:") else None

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        if cursor is None:
            return Batch(cursor="0", wait=0)
        numbers = range(int(cursor), int(cursor) + BATCH)
        events = [Event(str(n), f"Comment {n}", "Please add a test.", "ann") for n in numbers]
        return Batch(events, str(numbers.stop), wait=0, done=numbers.stop >= int(topic[6:]))


class Local(Source):
    """`quiet:NAME` has no events, and `stranger:NAME` has one that is held."""

    name = "local"

    def claim(self, target: str) -> str | None:
        return target if target.startswith(("quiet:", "stranger:")) else None

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        if topic.startswith("quiet:"):
            return Batch(cursor="0", wait=3600)
        if cursor is None:
            return Batch(cursor="0", wait=0, trust_scope="local")
        return Batch([Event("1", "A comment", author=topic, trusted=False)], "1", wait=3600)


class Forge(Source):
    """`pull:NAME` is a pull request that is always ready, which a call of that name opens."""

    name = "forge"
    own_pattern = "^pull:"

    def claim(self, target: str) -> str | None:
        return target if target.startswith("pull:") else None

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        return Batch(cursor="0", pull=PullStatus(url=topic, number=1, head="a" * 40, ready=True))

    async def find_own(
        self, doings: Doings, known: Collection[str], ctx: Context
    ) -> list[OwnTopic]:
        return [OwnTopic(call.name, "0") for call in doings.calls if call.name not in known]

    async def merge(self, topic: str, commit: str, ctx: Context) -> MergeResult:
        return MergeResult("merged", "squash")


class Timed(Agent):
    """`busy` starts a turn that keeps talking. Any other prompt is the time when it was sent."""

    def __init__(self, host: Host) -> None:
        self.host = host

    async def turn(self, prompt: Prompt) -> Outcome:
        while prompt.text == "busy":
            self.host.report(Said("Still working on it."))
            await asyncio.sleep(0.5)
        if pull := re.search(r"(?m)^(?:> )?(pull:\w+)$", prompt.text):
            self.host.report(ToolCall("1", pull[1], "", "Opened."))
        if prompt.text[0].isdigit():
            delays.append(time.time() - float(prompt.text))
        return Outcome(Ending.COMPLETED, "ok")

    async def interrupt(self) -> None:
        return


class Timing(Provider):
    name = "timed"
    command = ("true",)

    async def start(self, launch: Launch, host: Host, ctx: Context) -> Agent:
        return Timed(host)


@hookimpl
def zero_sources() -> list[object]:
    return [Flood(), Local(), Forge()]


@hookimpl
def zero_providers() -> list[object]:
    return [Timing()]


@hookimpl
def zero_commands() -> list[object]:
    return [command("delays", Effect.READ, hidden=True)(lambda: Result({"seconds": delays}))]
