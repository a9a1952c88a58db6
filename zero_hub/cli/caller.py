"""What every kind of `Caller` has in common."""

import copy
import os
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from zero_hub.api import Caller, Effect, InvalidInput, Result, TaskInfo, ZeroError, plain
from zero_hub.cli.output import render
from zero_hub.relay import wire


class BaseCaller(Caller):
    """A caller that reads and prints in its own process. Subclasses carry the requests there."""

    def __init__(self, env: Mapping[str, str], folder: str, flags: str) -> None:
        self.env = env
        self.inside = None
        self.json = False
        self.interactive = wire.STDIN_IS_TERMINAL in flags
        self.terminal = wire.STDERR_IS_TERMINAL in flags
        self.colour = self.terminal and not env.get("NO_COLOR") and env.get("TERM") != "dumb"
        self.pages = wire.CAN_PAGE in flags
        """Whether its standard output is a terminal, on which it can run a pager."""
        digits = "".join(filter(str.isdecimal, flags))[:4]
        self.width = max(int(digits or 0) or 80, 20) if wire.STDOUT_IS_TERMINAL in flags else 0
        """The columns of its standard output, or 0 if that is not a terminal."""
        self.confined = wire.CONFINED in flags
        """Whether it is an MCP tool call, which runs outside its agent's sandbox."""
        self.effect = Effect.ADMINISTER
        """The effect of the command being run."""
        self.command_line: list[str] = []
        """The command being run, with whatever `--input-json` added."""
        self.agent = env.get("ZERO_AGENT", "")
        """The name of an agent that is not a task."""
        self.origin = ""
        """The plugin that is calling, whose words are not the person's own."""
        self.quoted: Mapping[str, str] = {}
        """That plugin's texts from outside, by title, for a new task's first message."""
        self.on_printed: list[Callable[[], object]] = []
        """What to do once the caller has been sent the command's result."""
        self.before_task_access: Callable[[], Awaitable[object]] | None = None
        """Asks the person, for a caller that may not change a task without their consent."""
        self.find_task: Callable[[], Awaitable[TaskInfo | None]] | None = None
        self.key: str | None = None
        """The call's idempotency key. The next five serve its receipt."""
        self.call_id = os.urandom(16).hex()
        self.folder_used = ""
        self.on_read: Callable[[str, int, bytes], object] | None = None
        self.on_keep: Callable[[Result, Sequence[str]], object] | None = None
        self.as_receipt: Callable[[Result], str] | None = None
        self._folder = folder

    def keep(self, result: Result, then: Sequence[str] = ()) -> Result:
        """Store the result for retries. Call this in the transaction that has the effect.

        With `then`, a retry goes on with that call.
        """
        if self.on_keep:
            self.on_keep(result, then)
        return result

    def in_folder(self, folder: Path) -> "BaseCaller":
        """The same caller, as if it had called from there."""
        moved = copy.copy(self)
        moved._folder = str(folder)
        return moved

    async def identify(self) -> None:
        """Find out which task is calling, before anything is read in its name."""
        if self.find_task:
            self.inside, self.find_task = await self.find_task(), None

    async def confirm_task_access(self) -> None:
        """Call this before acting on a task that the caller has named."""
        if self.before_task_access:
            await self.before_task_access()
            self.before_task_access = None

    async def evaluate(self, argv: list[str]) -> Any:
        """Run another command with this caller's rights, and give its `--json` data."""
        raise InvalidInput(f"`zero {argv[0]}` cannot be run from here.")

    @abstractmethod
    async def send(self, kind: bytes, payload: bytes) -> None:
        """Send a frame that has no answer."""

    @abstractmethod
    async def request(self, kind: bytes, fields: list[str]) -> bytes:
        """Send a request and give its answer, or raise `OSError`."""

    @property
    def folder(self) -> Path:
        if not self._folder:
            raise InvalidInput("The current folder no longer exists.", "Change to one that does.")
        if any("\ud800" <= letter <= "\udfff" for letter in self._folder):
            raise InvalidInput("The current folder's path is not valid UTF-8.", "Rename it.")
        self.folder_used = self._folder
        return Path(self._folder)

    async def read(self, typed: str, limit: int = 1 << 20) -> bytes:
        path, name = ("-", "standard input") if typed == "-" else (await self.locate(typed), typed)
        count = min(limit, wire.MAX_FRAME_BYTES - 1)
        data = await self._ask(f"read {name}", wire.READ, [str(count + 1), path])
        if len(data) > count:
            raise InvalidInput(
                f"More than {count:,} bytes came from {name}.", "Give less.", code="too_long"
            )
        if self.on_read:
            self.on_read(typed, limit, data)
        return data

    async def locate(self, typed: str) -> str:
        """How to name a file to the caller's side."""
        return str(await self.readable(typed))

    async def readable(self, typed: str) -> Path:
        path = self.path(typed)
        await self._ask(f"read {typed}", wire.READABLE, [str(path)])
        return path

    async def prompt(self, question: str, *, secret: bool = False) -> str:
        line = await self._ask(
            "read an answer", wire.PROMPT, ["secret" if secret else "", plain(question)]
        )
        return line.decode(errors="replace")

    async def launch(self, argv: Sequence[str]) -> int:
        return int(await self._ask(f"start {argv[0]}", wire.LAUNCH, list(argv)))

    async def emit(self, result: Result) -> None:
        await self.send(wire.STDOUT, render(result, as_json=self.json).stdout)

    async def tell(self, text: str) -> None:
        await self.send(wire.STDERR, f"{plain(text)}\n".encode())

    async def resume_with(self, argv: Sequence[str]) -> None:
        await self.send(wire.RESUME, wire.pack((["--json"] if self.json else []) + list(argv)))

    async def _ask(self, doing: str, kind: bytes, fields: list[str]) -> bytes:
        try:
            return await self.request(kind, fields)
        except OSError as error:
            failure = InvalidInput if kind != wire.LAUNCH else ZeroError
            raise failure(f"Cannot {doing}: {error.strerror or error}.") from None
