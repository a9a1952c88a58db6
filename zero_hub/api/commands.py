"""Declaring a command, and talking to whoever called it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from typer import Option

from zero_hub.api.rights import Effect, Permission
from zero_hub.api.text import one_line

SessionOption = Annotated[
    str | None,
    Option("--session", help="The task, by id, name or provider session id. Default: this task."),
]
"""The `--session` option of a command that acts on "this task". Pass it to `Caller.task`."""


@dataclass(frozen=True, slots=True)
class Result:
    """What a command returns.

    `data` is what `--json` gives: a mapping or a dataclass. `text` is what is printed otherwise
    and what a tool call gets, or a function that makes it.
    `exit_code` applies to text mode only.
    `warnings` go to standard error, or into the envelope.
    """

    data: object
    text: str | Callable[[], str] = ""
    exit_code: int = 0
    warnings: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class TaskInfo:
    """What a plugin may know of a task."""

    id: str
    label: str
    """The task's name on the board."""
    folder: Path
    permission: Permission
    restricted: bool = False
    """Whether its profile forbids some of what `permission` allows."""


class Caller(ABC):
    """Whoever ran a command.

    A handler runs in the hub, whose folder, environment and streams are not the caller's.
    Use this object to reach the caller's.
    """

    env: Mapping[str, str]
    """The caller's environment variables."""
    inside: TaskInfo | None
    """The task that the call came from, or None for the person and their scripts."""
    json: bool
    """Whether the caller asked for `--json`."""
    interactive: bool
    """Whether standard input is a terminal."""
    terminal: bool
    """Whether standard error is a terminal."""
    call_id: str
    """Random hex digits, which are the same in every retry under one idempotency key."""
    remote: bool = False
    """Whether it is on another computer, so that it has no folder or environment here.

    `read` then still reads on its side; `path` and `readable` give paths on the hub's computer.
    """

    @property
    @abstractmethod
    def folder(self) -> Path:
        """The caller's working folder. Raises a `ZeroError` if it has none."""

    @property
    def name(self) -> str:
        """The calling task's label, or an outside agent's name. It is empty for the person."""
        task = self.inside
        return (task.label or task.id) if task else one_line(self.env.get("ZERO_AGENT", ""))

    def path(self, typed: str) -> Path:
        """Make a path that the caller typed absolute."""
        if (typed == "~" or typed.startswith("~/")) and "HOME" in self.env:
            typed = self.env["HOME"] + typed[1:]
        return Path(typed) if typed.startswith("/") else self.folder / typed

    async def read_text(self, typed: str, limit: int = 1 << 20) -> str:
        """Like `read`, as UTF-8 text with `\\n` line ends."""
        return (await self.read(typed, limit)).decode("utf-8-sig", "replace").replace("\r\n", "\n")

    async def words_from_person(self) -> Sequence[str]:
        """The latest messages that the person, not a task, sent to the calling task and its leads.

        Use it for a rule like "only what the person has named". Outside a task it is empty.
        """
        return ()

    @abstractmethod
    async def read(self, typed: str, limit: int = 1 << 20) -> bytes:
        """Read a file, or standard input for `-`, with the caller's own rights.

        More than `limit` bytes is an error.
        """

    @abstractmethod
    async def readable(self, typed: str) -> Path:
        """Check that the caller may read a file, which need not exist yet, and give its path."""

    @abstractmethod
    async def prompt(self, question: str, *, secret: bool = False) -> str:
        """Ask for one line on standard input. A `secret` is not shown as it is typed."""

    @abstractmethod
    async def emit(self, result: Result) -> None:
        """Print one item of a stream now, for a command that runs until it is stopped."""

    @abstractmethod
    async def tell(self, text: str) -> None:
        """Print a line on standard error now."""

    @abstractmethod
    async def launch(self, argv: Sequence[str]) -> int:
        """Start a program with the caller's folder, environment and rights, and give its pid.

        It has its own session and no standard streams, and outlives the caller and the hub.
        """

    @abstractmethod
    async def resume_with(self, argv: Sequence[str]) -> None:
        """If the hub restarts during this call, have the caller go on with `zero ARGV...`."""

    @abstractmethod
    async def task(self, session: str | None) -> TaskInfo:
        """Return the task that `--session` names, or else the calling task.

        A task that calls a command which changes things may name only itself and its workers.
        """

    @abstractmethod
    async def require(self, effect: Effect, what: str) -> None:
        """Check a further effect that depends on the arguments, or raise `NotAllowed`.

        `what` is shown to the person if they have to be asked.
        """


@dataclass(frozen=True, slots=True)
class QuoteOption:
    """An option `--NAME X` of `spawn`, `send`, `fork` and `queue` that quotes X in the message.

    The hub runs the plugin's command with X as its argument. Its `Result.data` has the strings
    `id`, `title`, `url` and `text`, and may have `omissions`, a list of warnings for the caller.
    """

    name: str
    metavar: str
    help: str
    noun: str
    """What the agent is told that X is, such as `ticket`."""
    extras: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """The metavar and help of each `--NAME-KEY`, passed on as `--KEY`. MCP tools lack these."""

    def __post_init__(self) -> None:
        for name in (self.name, *self.extras):
            if not re.fullmatch(r"[a-z][a-z0-9-]*", name):
                raise ValueError(f"{name!r} is not an option's name in lower case, without its --")


@dataclass(frozen=True, slots=True)
class Command:
    """One `zero` command. Make it with the `command` decorator, which explains the fields."""

    name: str
    handler: Callable[..., object]
    effect: Effect
    hidden: bool
    tool: bool
    harmless: bool
    tool_omits: tuple[str, ...] = ()
    stands_in_for: str = ""
    resumable: bool = False
    quote_option: QuoteOption | None = None
    checks_rights: bool = False
    """For the hub's own commands: it holds a task to `effect` itself, with a card of its own."""


def command(
    name: str,
    effect: Effect = Effect.ADMINISTER,
    *,
    hidden: bool = False,
    tool: bool = False,
    harmless: bool | None = None,
    tool_omits: Sequence[str] = (),
    stands_in_for: str = "",
    resumable: bool = False,
    quote_option: QuoteOption | None = None,
) -> Callable[[Callable[..., object]], Command]:
    """Declare the command `zero NAME`, where a name may be several words.

    The function, plain or `async`, returns a `Result`. Its docstring is the help, and its
    parameters are Typer arguments and options, except those typed `Caller` or `Context`, which
    are passed in. A `hidden` command is left out of the help. A `tool` is also offered over MCP.
    Agents run a `harmless` one without a permission prompt; by default a command is harmless if
    it only reads or writes. `tool_omits` names the arguments and `--options` that the tool lacks.

    With `stands_in_for="spawn --pool"`, it also runs in place of `zero spawn` when that is given
    `--pool`, which must be an option of this command and not of `zero spawn`.
    With a `quote_option`, the commands that write a message can quote its result.

    Under an idempotency key, a call that was cut off is not run again, unless the command is
    `resumable`. A resumable command must store its result in the same transaction as its change
    (`Context.keep`, `Context.follow`), or use `Caller.call_id` to find what it has already done.
    """
    safe = effect in (Effect.READ, Effect.WRITE) if harmless is None else harmless
    omits = tuple(tool_omits)
    return lambda handler: Command(
        name, handler, effect, hidden, tool, safe, omits, stands_in_for, resumable, quote_option
    )
