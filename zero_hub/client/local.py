"""Runs a command in the caller's own process: the help, and those that need no hub."""

import asyncio
import logging
from typing import Any

from zero_hub.api import Caller, Effect, InvalidInput, Result, TaskInfo
from zero_hub.cli import runner
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.catalog import Catalog, CatalogEntry
from zero_hub.host.loader import available, installed, load_all
from zero_hub.relay import wire
from zero_hub.relay.home import Home
from zero_hub.relay.local_commands import CLIENT_GROUP
from zero_hub.relay.plugin_packages import add_to_path
from zero_hub.relay.terminal import Terminal


class LocalCaller(BaseCaller):
    """A caller in this process. A command has only this process's rights, so none are checked."""

    def __init__(self, terminal: Terminal) -> None:
        super().__init__(terminal.env, terminal.folder(), terminal.flags())
        self._terminal = terminal

    async def send(self, kind: bytes, payload: bytes) -> None:
        if kind in (wire.STDOUT, wire.STDERR):
            self._terminal.write(1 if kind == wire.STDOUT else 2, payload)

    async def request(self, kind: bytes, fields: list[str]) -> bytes:
        return self._terminal.answer(kind, fields)

    async def task(self, session: str | None) -> TaskInfo:
        raise InvalidInput("This command runs outside the hub, and knows of no tasks.")

    async def require(self, effect: Effect, what: str) -> None:
        return


def run(argv: list[str], terminal: Terminal) -> int:
    logging.getLogger("zero_hub").addHandler(logging.NullHandler())
    home = Home.of(terminal.env)
    add_to_path(home)
    catalog = Catalog(installed(CLIENT_GROUP))
    if not catalog.is_local(runner.command_words(argv)):
        from zero_hub.commands.sections import build_catalog

        catalog = build_catalog(load_all(available(home)))

    async def invoke(entry: CatalogEntry, values: dict[str, Any], caller: BaseCaller) -> Result:
        for name, kind in entry.parser.services.items():
            if not issubclass(kind, Caller | Catalog):
                raise InvalidInput(f"`zero {entry.command.name}` needs the hub.")
            values[name] = caller if issubclass(kind, Caller) else catalog
        return await entry.call(values)

    work = runner.run(catalog, argv, LocalCaller(terminal), invoke, logged=False)
    return asyncio.run(work).write(terminal)
