"""What the hub gives a plugin."""

import logging
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from zero_hub.api.commands import Caller, Result
from zero_hub.api.http import Response
from zero_hub.api.phone import Phone
from zero_hub.api.rights import Permission


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of a plugin's section of `config.yaml`. Give every field a type and a default."""


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True, slots=True)
class FollowInfo:
    """One task's follow of one topic, with the topic's stored cursor."""

    task: str
    topic: str
    cursor: str | None
    """None until a read has given one."""


class Context(ABC):
    """A plugin's access to the hub. Each plugin has its own, and its own thread and event loop."""

    log: logging.Logger
    """Writes to the hub's log, under the plugin's name."""
    env: Mapping[str, str]
    """The hub's environment without its tokens. Give it to any program that the plugin runs."""
    phone: Phone
    """Pairing, and the person's answers, for a notifier."""

    @property
    @abstractmethod
    def folder(self) -> Path:
        """A private folder for the plugin's files."""

    @abstractmethod
    def now(self) -> float:
        """The hub's clock, in seconds since 1970. Tests move it, so use no other."""

    @abstractmethod
    def settings(self, kind: type[S]) -> S:
        """The plugin's section of `config.yaml`, as the type that `zero_settings` returned."""

    @abstractmethod
    def secret(self, name: str) -> str | None:
        """A token that `zero_secrets` declared, from its variables or else from `zero auth`."""

    @abstractmethod
    def conceal(self, token: str) -> None:
        """Keep a token that the plugin got by itself out of logs, the store and error text."""

    @abstractmethod
    def redact(self, text: str) -> str:
        """Blank out the hub's tokens, in text that is about to leave the machine."""

    @abstractmethod
    def database(self, migrations: Sequence[str]) -> sqlite3.Connection:
        """Open the plugin's own SQLite database, and run the `migrations` that have not run yet.

        Only ever add to the end of `migrations`. Write inside `with connection:`.
        """

    @abstractmethod
    def keep(self, caller: Caller, result: Result) -> Result:
        """Store a command's result together with its change, so that a retry gets the same result.

        Call it last in the `with connection:` block of `database` that makes the change.
        """

    @abstractmethod
    async def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        json: object = None,
        limit: int = 20 << 20,
        tail: bool = False,
        content: bytes | None = None,
        stream: Callable[[bytes], object] | None = None,
    ) -> Response:
        """Return an HTTP request's response, of any status. With none, raise `TryLater`.

        Redirects are followed, and `headers` never go to another host. A body of more than
        `limit` bytes is `Trouble`; with `tail`, its last `limit` bytes are returned instead.
        `content` is sent as it is, in place of `json`. `stream` is called with each piece of a
        successful answer as it arrives, with no limit, and the response's `body` is then empty.
        """

    @abstractmethod
    async def get(self, url: str, *, headers: Mapping[str, str] | None = None) -> Response:
        """Make a conditional GET. A status that is not success raises `Trouble` or `TryLater`."""

    @abstractmethod
    def hint(self, topic: str) -> None:
        """Have a topic read now, if it is followed. Any thread may call this."""

    @abstractmethod
    def hints(self, plugins: Collection[str]) -> AsyncIterator[str]:
        """Yield each topic that the named plugins hint at from now on, to pass on to other hubs.

        Their sources `listen` meanwhile, even if nothing is followed. To prevent echoes, this
        plugin's own hints then go to no other plugin. Waiting hints for one topic are merged.
        """

    @abstractmethod
    async def follow(
        self,
        task: str,
        topic: str,
        cursor: str,
        *,
        keep: tuple[Caller, Result] | None = None,
        work: bool = False,
    ) -> None:
        """Make a task follow a new topic of this plugin's, starting from `cursor`.

        This is how a command sets a timer or a watch: the cursor holds what was asked for.
        With `keep`, the command's result is stored with the follow, so a retry gets that result.
        With `work`, the task shows as working while it waits for the topic, as for its own build.
        """

    @abstractmethod
    async def unfollow(self, task: str, topic: str) -> None:
        """End a follow."""

    @abstractmethod
    async def follows(self, task: str | None = None) -> list[FollowInfo]:
        """The follows of this plugin's topics, oldest first: one task's, or all."""

    @abstractmethod
    async def call(self, *argv: str) -> Any:
        """Run `zero ARGV... --json` with the person's rights and return its data, or raise.

        The text of a `spawn` or `send` reaches the agent as an instruction from this plugin, in
        which no `@file` or `/command` is expanded. For text from outside, use `spawn`.
        """

    @abstractmethod
    async def spawn(
        self,
        instruction: str,
        *,
        folder: Path,
        quoted: Mapping[str, str] | None = None,
        label: str | None = None,
        permissions: Permission | None = None,
        options: Sequence[str] = (),
    ) -> str:
        """Start a task, and return its id. Only `instruction` is given to it as an order.

        `quoted` has texts from outside, each under a title in your own words, and the agent gets
        them as data. `options` are more of `zero spawn`'s, such as `--idempotency-key=KEY`.
        """


@dataclass(frozen=True, slots=True)
class Secret:
    """A token that a plugin needs, which `zero auth NAME` stores.

    `variables` are read first, in order, and are kept from agents unless `agents_need_it`.
    `guide` tells the person how to get the token. `check` tries one before it is stored, and
    returns a line such as whose it is, or raises a `ZeroError`.
    """

    name: str
    variables: Sequence[str] = ()
    guide: str = ""
    check: Callable[[str, Context], Awaitable[str]] | None = None
    agents_need_it: bool = False
