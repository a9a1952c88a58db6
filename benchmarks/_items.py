"""The plugin that the benchmark of rules installs: a list of items, and an agent that logs them."""

import re
from pathlib import Path

from zero_hub.api import Batch, Context, Event, Item, Source, hookimpl
from zero_hub.api.agents import Agent, Ending, Host, Launch, Outcome, Prompt, Provider


class Labels(Source):
    """`labels:FILE` has an event for each line of the file, which is an item's number."""

    interval = 0.2

    def claim(self, target: str) -> str | None:
        return target if target.startswith("labels:") else None

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        lines = Path(topic.removeprefix("labels:")).read_text().split("\n")[:-1]
        events = [
            Event(
                str(place),
                "Labelled",
                cause="human",
                item=Item(number, f"Item {number}", f"Work on {number}."),
            )
            for place, number in list(enumerate(lines))[int(cursor or 0) :]
        ]
        return Batch(events, str(len(lines)))


class LoggingAgent(Agent):
    def __init__(self, launch: Launch) -> None:
        self._launch = launch

    async def turn(self, prompt: Prompt) -> Outcome:
        if found := re.search(r"> Work on (\d+)\.", prompt.text):
            with Path(self._launch.folder, "worked.log").open("a") as log:
                log.write(f"{found[1]} {self._launch.task}\n")
        return Outcome(Ending.COMPLETED, "[zero: done]")

    async def interrupt(self) -> None:
        """Its turns end at once."""


class LoggingProvider(Provider):
    name = "logging"
    command = ("true",)

    async def start(self, launch: Launch, host: Host, ctx: Context) -> Agent:
        return LoggingAgent(launch)


@hookimpl
def zero_sources() -> list[Source]:
    return [Labels()]


@hookimpl
def zero_providers() -> list[Provider]:
    return [LoggingProvider()]
