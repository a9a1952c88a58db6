"""The options on how a task starts that `zero spawn` and `zero rule add` share."""

from dataclasses import dataclass
from typing import Annotated

from zero_hub import limits
from zero_hub.api import Caller, Option
from zero_hub.cli.parameter_markers import OptionGroup
from zero_hub.commands.options.content import Many, TextFile


@dataclass(frozen=True)
class StartOptions(OptionGroup):
    brief: TextFile = None
    loop: Annotated[str | None, Option(metavar="NAME", help="Start with this loop's prompt.")] = (
        None
    )
    follow: Annotated[Many, Option(metavar="URL", help="Follow this from the start.")] = None
    ticket: Annotated[str, Option(metavar="ID", help="The ticket that it is about.")] = ""
    terminal: Annotated[
        bool, Option("--terminal", help="Run the agent's own interface, for `zero attach`.")
    ] = False

    async def brief_text(self, caller: Caller) -> str | None:
        return await caller.read_text(self.brief, limits.MESSAGE_CHARACTERS) if self.brief else None
