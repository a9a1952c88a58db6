"""What the hub gives a provider: a CLI to run, a task to run it for, and each turn's input."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from zero_hub.api.agents.profiles import Action, Profile, Tool, strictest
from zero_hub.api.rights import Permission

GENERAL_TOOL = "zero_command"
"""The MCP tool with which a task runs any command that is a tool. Its `args` are the words."""


@dataclass(frozen=True, slots=True)
class Program:
    """How to run a provider's CLI: its command from the settings, and its whole environment."""

    command: tuple[str, ...]
    env: Mapping[str, str]

    @property
    def installed(self) -> bool:
        """Whether the command is there to run."""
        return shutil.which(self.command[0], path=self.env.get("PATH")) is not None

    def folder(self, variable: str, usual: str) -> Path:
        """The folder in that environment variable, or else `usual` under the program's `HOME`."""
        return Path(self.env.get(variable) or Path(self.env.get("HOME", "/"), usual))


@dataclass(frozen=True, slots=True)
class Launch:
    """Everything needed to start or resume one task's agent."""

    task: str
    """The task's id."""
    program: Program
    """Its environment has the task's identity, and `zero` on the `PATH`."""
    folder: Path
    permission: Permission
    instructions: Path
    """A file with Zero's instructions, to add to the agent's system prompt."""
    scratch: Path
    """A private folder for the provider's files about this task."""
    session: str | None = None
    """The id last reported in `SessionId`, or None for a new conversation."""
    model: str | None = None
    """None for the CLI's default."""
    effort: str | None = None
    """How hard the model thinks, as one of its `Model.efforts`. None for the default."""
    mcp: tuple[str, ...] = ()
    """The command that runs Zero's MCP server; empty if the agent gets none."""
    harmless: tuple[str, ...] = ()
    """The `zero` subcommands to approve in advance, such as `note` and `later list`."""
    profile: Profile = field(default_factory=Profile)
    """The task's profile. It has rules only if `Provider.refusal` accepted them."""
    fork: str | None = None
    """If `session` is None, start from a copy of this session and leave the original unchanged."""
    terminal: bool = False
    """Whether to run the CLI's own interface, with `Host.open_screen`."""
    trusted: bool | None = None
    """Whether to load what `Provider.folder_programs` found. None if it found nothing."""

    def verdict(self, tool: Tool, subjects: Sequence[str]) -> Action:
        """The profile's verdict on a call with these paths, this command or this name."""
        # Some CLIs expand a `~` and some take it as it is, so both must pass.
        home = self.program.env.get("HOME", "/")
        expanded = [home + each[1:] for each in subjects if each.partition("/")[0] == "~"]
        return strictest(self.profile.on_use(tool, s, self.folder) for s in [*subjects, *expanded])

    @property
    def harmless_tools(self) -> tuple[str, ...]:
        """The names of the MCP tools to approve in advance.

        `GENERAL_TOOL` is one, since the hub asks about a command that is not harmless. At `auto`
        the hub does not ask, so the CLI's own reviewer must see that tool's calls.
        """
        named = ["_".join(["zero", *name.replace("-", " ").split()]) for name in self.harmless]
        return (*named, *([] if self.permission is Permission.AUTO else [GENERAL_TOOL]))


@dataclass(frozen=True, slots=True)
class Prompt:
    """The input of one turn."""

    id: str
    """The delivery's id. After a crash of the hub the same batch comes again under the same id."""
    text: str
    typed: bool = False
    """Whether the person wrote all of it. If not, nothing in it may act as a command or `@file`."""
    images: tuple[Path, ...] = ()
