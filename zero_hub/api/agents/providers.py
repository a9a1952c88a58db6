"""Providers run an agent's CLI. The hub decides when a turn starts and what it says."""

import shutil
from abc import ABC, abstractmethod
from asyncio.subprocess import Process
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from zero_hub.api.agents.asks import Answer, Card
from zero_hub.api.agents.profiles import Action, Profile, Tool, strictest
from zero_hub.api.agents.screens import Screen
from zero_hub.api.agents.setup import ServerEntry
from zero_hub.api.context import Context
from zero_hub.api.rights import Permission
from zero_hub.api.sources import ToolCall


@dataclass(frozen=True, slots=True)
class Program:
    """How to run a provider's CLI: its command from the settings, and its whole environment."""

    command: tuple[str, ...]
    env: Mapping[str, str]

    @property
    def installed(self) -> bool:
        """Whether the command is there to run."""
        return shutil.which(self.command[0], path=self.env.get("PATH")) is not None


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
    """It has rules only if `Provider.refusal` found nothing against them."""
    fork: str | None = None
    """With no `session`, begin as a copy of this one, and leave it as it is."""
    terminal: bool = False
    """Whether to run the CLI's own interface, with `Host.open_screen`."""

    def verdict(self, tool: Tool, subjects: Sequence[str]) -> Action:
        """The profile's verdict on a call with these paths, this command or this name."""
        # Some CLIs expand a `~` and some take it as it is, so both must pass.
        home = self.program.env.get("HOME", "/")
        expanded = [home + each[1:] for each in subjects if each.partition("/")[0] == "~"]
        return strictest(self.profile.on_use(tool, s, self.folder) for s in [*subjects, *expanded])

    @property
    def harmless_tools(self) -> tuple[str, ...]:
        """What the MCP server calls the `harmless` subcommands."""
        return tuple("_".join(["zero", *name.replace("-", " ").split()]) for name in self.harmless)


@dataclass(frozen=True, slots=True)
class Prompt:
    """The input of one turn."""

    id: str
    """The delivery's id. After a crash of the hub the same batch comes again under the same id."""
    text: str
    typed: bool = False
    """Whether all of it is the person's. If not, nothing in it may act as a command or `@file`."""
    images: tuple[Path, ...] = ()


class Ending(StrEnum):
    """How a turn ended. After `FAILED`, its messages stay in the mailbox."""

    COMPLETED = "completed"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Outcome:
    """The end of a turn. `text` is the last answer; after a failure, the cause and the remedy."""

    ending: Ending
    text: str = ""
    retry: bool = True
    """False for a failure that trying again cannot mend, such as being signed out."""
    resets_at: float | None = None
    """For a usage limit: when it ends, in seconds since 1970."""
    taken: bool = True
    """False if the turn ended before the agent had its prompt, which then stays in the mailbox."""


@dataclass(frozen=True, slots=True)
class SessionId:
    """The provider's id for the conversation. Report it once it can be resumed."""

    id: str


@dataclass(frozen=True, slots=True)
class Said:
    """Words from the agent: a whole message, or with `partial` the next piece of one to come."""

    text: str
    partial: bool = False


@dataclass(frozen=True, slots=True)
class Typed:
    """Words that the person gave the agent in its own interface."""

    text: str


@dataclass(frozen=True, slots=True)
class Background:
    """Whether the agent has commands running in the background, which keep its task working."""

    running: bool


@dataclass(frozen=True, slots=True)
class OwnTurn:
    """A turn that the agent began by itself: report its start with no outcome, then its end."""

    outcome: Outcome | None = None


@dataclass(frozen=True, slots=True)
class Limit:
    """One usage window of an account. `used` runs from 0 to 1."""

    name: str
    """What the person sees it called."""
    used: float
    resets_at: float | None = None
    """In seconds since 1970."""


@dataclass(frozen=True, slots=True)
class Usage:
    """The conversation's totals so far and the account's limits. Give whichever are known."""

    cost: float | None = None
    """In US dollars."""
    tokens: int | None = None
    limits: tuple[Limit, ...] = ()


@dataclass(frozen=True, slots=True)
class Stalled:
    """Why a turn is making no progress, such as retries of a request. Empty once it moves again."""

    reason: str


@dataclass(frozen=True, slots=True)
class Asked:
    """A question that the agent does not wait for. Its answer comes as a message."""

    card: Card


@dataclass(frozen=True, slots=True)
class Granted:
    """The person, by approving a plan, has moved the running agent to these permissions."""

    permission: Permission


@dataclass(frozen=True, slots=True)
class Exited:
    """The agent's process has gone. The hub closes the `Agent`, and starts another when needed."""


Report = (
    SessionId
    | Said
    | Typed
    | ToolCall
    | Background
    | OwnTurn
    | Usage
    | Stalled
    | Asked
    | Granted
    | Exited
)
"""What a provider tells the hub as it happens. Report a `ToolCall` at its start and its end."""


@dataclass(frozen=True, slots=True)
class Model:
    """A model that a provider offers, with the efforts that it takes."""

    id: str
    """What `--model` takes."""
    name: str = ""
    """What the person sees it called."""
    efforts: tuple[str, ...] = ()
    default: bool = False
    """Whether the CLI uses it when none is named."""


@dataclass(frozen=True, slots=True)
class Outside:
    """A conversation that a CLI has stored. `open_in` names what still has it open, if any."""

    id: str
    folder: Path
    """Where the agent worked."""
    title: str = ""
    history: Sequence[Typed | Said | ToolCall] = ()
    """Oldest first. It becomes the task's transcript."""
    open_in: str = ""


class Host(ABC):
    """The hub, as one running agent sees it."""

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

    @abstractmethod
    async def turn(self, prompt: Prompt) -> Outcome:
        """Run one turn to its end. The hub never runs two at once."""

    @abstractmethod
    async def interrupt(self) -> None:
        """Make the running turn end as `INTERRUPTED`, and stop commands in the background."""

    async def steer(self, text: str) -> None:
        """Add words to the running turn, if the agent can take them. For `zero pause`."""
        return

    async def close(self) -> None:
        """Shut down tidily. The hub then ends whatever processes remain."""
        return


class Provider(ABC):
    """Runs one kind of agent."""

    name: str
    """Its name in `--provider`, and as a `type` under `providers` in the settings."""
    command: tuple[str, ...] = ()
    """The CLI to run where the settings name none. Empty if the settings have to."""
    install: str = ""
    """How to install the CLI, for the error when it is missing."""
    permissions: tuple[Permission, ...] = tuple(Permission)
    """The levels that it can enforce."""
    tuning: tuple[str, ...] = ()
    """Which of a profile's `temperature`, `top_p`, `steps` and `options` it passes on."""
    vendors: tuple[str, ...] = ()
    """Whose models it runs, for a profile's `VENDOR/MODEL`. `*` if its own ids are like that."""
    forks: bool = False
    """Whether it honours `Launch.fork`."""
    forks_elsewhere: bool = False
    """Whether it does so in another folder than the source's, too."""
    sandboxed: bool = False
    """Whether the agent's commands run in a sandbox, below `unrestricted`."""
    terminal: bool = False
    """Whether it honours `Launch.terminal`."""

    @abstractmethod
    async def start(self, launch: Launch, host: Host, ctx: Context) -> Agent:
        """Start or resume a conversation. A `ZeroError` fails the turn with its message."""

    async def check(self, program: Program, ctx: Context) -> str:
        """Give the CLI's version and sign-in in a line. Raise a `ZeroError` if it cannot work."""
        return "ready"

    def refusal(self, profile: Profile) -> str:
        """Why the CLI cannot enforce a profile's rules, or nothing if it will."""
        return "it has no way to deny a tool"

    async def models(self, program: Program, ctx: Context) -> Sequence[Model]:
        """The models on offer."""
        return ()

    async def outside(self, session: str, program: Program, ctx: Context) -> Outside | None:
        """The CLI's stored conversation with that id, if it has one. For `zero migrate`."""
        return None

    def server_entry(self, program: Program, server: Program) -> ServerEntry | None:
        """For a CLI that `zero setup` connects by editing its settings; others have `set_up`."""
        return None

    async def set_up(self, program: Program, server: Program, ctx: Context) -> str:
        """Give the MCP `server` to agents that the person starts, and say what was done."""
        return ""

    async def remove_setup(self, program: Program, server: Program, ctx: Context) -> str:
        """Take out what `set_up` added and nothing else, and say what was done."""
        return ""
