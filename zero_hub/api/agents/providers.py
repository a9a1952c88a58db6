"""Providers run an agent's CLI. The hub decides when a turn starts and what it says."""

import math
from abc import ABC, abstractmethod
from asyncio.subprocess import Process
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from zero_hub.api.agents.asks import Answer, Card
from zero_hub.api.agents.folder_programs import FolderPrograms, Project
from zero_hub.api.agents.launch import Launch, Program, Prompt
from zero_hub.api.agents.profiles import Profile
from zero_hub.api.agents.reports import Outcome, Report, Said, Typed
from zero_hub.api.agents.screen import Screen
from zero_hub.api.agents.server_entry import ServerEntry
from zero_hub.api.context import Context
from zero_hub.api.rights import Permission
from zero_hub.api.tool_calls import ToolCall


@dataclass(frozen=True, slots=True)
class Model:
    """A model that a provider offers, with the efforts that it takes."""

    id: str
    """What `--model` takes."""
    name: str = ""
    """The name that the person sees."""
    efforts: tuple[str, ...] = ()
    default: bool = False
    """Whether the CLI uses it when none is named."""


@dataclass(frozen=True, slots=True)
class Outside:
    """A conversation started outside Zero. `open_in` names any program that still has it open."""

    id: str
    folder: Path
    """Where the agent worked."""
    title: str = ""
    history: Sequence[Typed | Said | ToolCall] = ()
    """Oldest first. It becomes the task's transcript."""
    open_in: str = ""


@dataclass(frozen=True, slots=True)
class Capabilities:
    """What one agent turned out to offer. Each overrides the `Provider` attribute of its name."""

    permissions: tuple[Permission, ...]
    forks: bool = False


class Host(ABC):
    """The hub, as one running agent sees it."""

    allowance: float = math.inf
    """The dollars that the agent may still spend, less each `Spent` as soon as it is reported."""

    @property
    def capped(self) -> bool:
        """Whether a budget covers the task, so that each `Spent` is needed before the next call."""
        return self.allowance < math.inf

    @abstractmethod
    async def spawn(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> Process:
        """Start a process in the task's folder, with three pipes and `env` added to the launch's.

        The hub treats it and its descendants as the task, and ends them all after `Agent.close`
        or a crash. Lines of up to 64 MiB can be read from its pipes.
        """

    async def open_screen(
        self, argv: Sequence[str], env: Mapping[str, str] | None = None
    ) -> Screen:
        """Like `spawn`, in the terminal that `zero attach` shows. An agent has one at most."""
        raise NotImplementedError

    @abstractmethod
    async def end(self, process: Process) -> None:
        """End a process from `spawn` now, with its descendants."""

    @abstractmethod
    def report(self, report: Report) -> None:
        """Tell the hub what is happening."""

    @abstractmethod
    async def ask(self, card: Card) -> Answer:
        """Put a card in the inbox and wait for its end. Cancelling the wait withdraws the card."""


class Agent(ABC):
    """One task's conversation, while it is loaded."""

    history_lost: bool = False
    """Set it until the next turn if it could not be resumed. That prompt then has the history."""

    @abstractmethod
    async def turn(self, prompt: Prompt) -> Outcome:
        """Run one turn to its end. The hub never runs two at once."""

    @abstractmethod
    async def interrupt(self) -> None:
        """Make the running turn end as `INTERRUPTED`, and stop commands in the background."""

    async def steer(self, text: str) -> None:
        """Add a message to the running turn, if the agent can take one. `zero pause` uses it."""
        return

    async def close(self) -> None:
        """Shut down tidily. The hub then ends whatever processes remain."""
        return


class Provider(ABC):
    """Runs one kind of agent."""

    name: str
    """Its name in `--provider`, and as a `type` under `providers` in the settings."""
    command: tuple[str, ...] = ()
    """The default command for the CLI. If it is empty, the settings must give one."""
    install: str = ""
    """How to install the CLI, for the error when it is missing."""
    permissions: tuple[Permission, ...] = tuple(Permission)
    """The levels that it can enforce."""
    tuning: tuple[str, ...] = ()
    """Which of a profile's `temperature`, `top_p`, `steps` and `options` it passes on."""
    vendors: tuple[str, ...] = ()
    """The vendors it accepts in a profile's `VENDOR/MODEL`. `*` if its model ids have that form."""
    forks: bool = False
    """Whether it honours `Launch.fork`."""
    forks_elsewhere: bool = False
    """Whether it can also fork into a different folder from the original's."""
    sandboxed: bool = False
    """Whether the agent's commands run in a sandbox, below `unrestricted`."""
    terminal: bool = False
    """Whether it honours `Launch.terminal`."""
    reports_calls: bool = True
    """Whether it reports each `ToolCall`. If not, sources attribute changes to whole turns."""
    reports_cost: Literal["call", "turn", "never"] = "never"
    """After what it reports dollars, which decides how closely a budget can hold."""
    reports_cost_in_terminal: bool = True
    """Whether it also does so under `Launch.terminal`."""
    takes_long_text: bool = False
    """Whether it gets any prompt whole. If not, one over 100,000 characters goes as a file."""

    @abstractmethod
    async def start(self, launch: Launch, host: Host, ctx: Context) -> Agent:
        """Start or resume a conversation. A `ZeroError` fails the turn with its message."""

    async def check(self, program: Program, ctx: Context) -> str:
        """Give the CLI's version and sign-in in a line. Raise a `ZeroError` if it cannot work."""
        return "ready"

    async def negotiate(self, program: Program, ctx: Context) -> Capabilities:
        """Override this if capabilities differ from one command to another. It follows `check`."""
        return Capabilities(self.permissions, self.forks)

    async def permission_note(
        self, program: Program, permission: Permission, model: str | None, ctx: Context
    ) -> str:
        """Say how an agent would fall short of that level, if it would. `zero spawn` shows it."""
        return ""

    def refusal(self, profile: Profile) -> str:
        """Return why the CLI cannot enforce a profile's rules, or an empty string if it can."""
        return "it has no way to deny a tool"

    def folder_programs(self, project: Project, program: Program) -> FolderPrograms:
        """What the CLI would run or allow from a task's folder. It is asked before each turn."""
        return FolderPrograms()

    async def models(self, program: Program, ctx: Context) -> Sequence[Model]:
        """The models on offer."""
        return ()

    async def outside(self, session: str, program: Program, ctx: Context) -> Outside | None:
        """The CLI's stored conversation with that id, if it has one. For `zero migrate`."""
        return None

    def server_entry(self, program: Program, server: Program) -> ServerEntry | None:
        """The entry that `zero setup` adds to the CLI's settings. With None, it calls `set_up`."""
        return None

    async def set_up(self, program: Program, server: Program, ctx: Context) -> str:
        """Give the MCP `server` to agents that the person starts, and say what was done."""
        return ""

    async def remove_setup(self, program: Program, server: Program, ctx: Context) -> str:
        """Take out what `set_up` added and nothing else, and say what was done."""
        return ""
