"""Every command, by name."""

import contextlib
import difflib
import inspect
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from zero_hub.api import Command, InvalidInput, Result, one_line
from zero_hub.cli.parser import CommandParser
from zero_hub.host.loader import PluginCandidate, load
from zero_hub.host.plugin import Plugin, PluginFault


@dataclass
class CatalogEntry:
    command: Command
    section: str
    """The heading that it has in the help."""
    plugin: Plugin | None = None
    local: bool = False
    """Whether it runs on the caller's side."""
    quotable: Sequence[Command] = ()
    """The catalog's commands that have a `quote_option`."""
    stand_in_options: Collection[str] = ()
    """The options with which another command runs in this one's place."""

    @cached_property
    def parser(self) -> CommandParser:
        """Built on first use: most commands are never called in a hub's life."""
        try:
            return CommandParser(self.command, self.quotable, self.stand_in_options)
        except Exception as error:
            if self.plugin is None:
                raise
            raise self.plugin.record_fault(
                f"declares `{self.command.name}` wrongly: {error}", error
            ) from error

    async def call(self, values: dict[str, Any]) -> Result:
        returned = self.command.handler(**values)
        result = await returned if inspect.isawaitable(returned) else returned
        if not isinstance(result, Result):
            raise TypeError(f"`{self.command.name}` returned {type(result).__name__}, not a Result")
        return result

    @property
    def help(self) -> str:
        return inspect.getdoc(self.command.handler) or ""

    @property
    def summary(self) -> str:
        return " ".join(self.help.partition("\n\n")[0].split())


class Catalog:
    """All commands. Those in `local` run on the caller's side, and are loaded when needed."""

    def __init__(self, local: Iterable[PluginCandidate]) -> None:
        self._entries: dict[str, CatalogEntry] = {}
        self._local = {candidate.name.replace(".", " "): candidate for candidate in local}
        self._unloaded = dict(self._local)
        self._broken: dict[str, str] = {}
        self._quotable: list[Command] = []
        self._stand_ins: dict[str, dict[str, CatalogEntry]] = {}

    def add(self, commands: Iterable[Command], section: str, plugin: Plugin | None = None) -> None:
        for command in commands:
            if command.name in self._entries or self.is_local(command.name.split()):
                if plugin is None:
                    raise ValueError(f"`{command.name}` is declared twice")
                plugin.record_fault(f"gives the command `{command.name}`, which is taken")
            else:
                stand_ins = self._stand_ins.setdefault(command.name, {})
                entry = CatalogEntry(command, section, plugin, False, self._quotable, stand_ins)
                self._entries[command.name] = entry
                if command.quote_option:
                    self._quotable.append(command)
                other, _, option = command.stands_in_for.rpartition(" ")
                self._stand_ins.setdefault(other, {}).setdefault(option, entry)

    def stand_ins(self, entry: CatalogEntry) -> dict[str, CatalogEntry]:
        """By option, the commands that run in this one's place when it is given."""
        offered = self._stand_ins.get(entry.command.name, {})
        own = {name for option in entry.parser.options for name in option.opts} if offered else ()
        return {option: other for option, other in offered.items() if option not in own}

    def is_local(self, words: list[str]) -> bool:
        return self._local_name(words) is not None

    def entries(self, *, local: bool = True) -> list[CatalogEntry]:
        if local:
            for name in list(self._unloaded):
                self._load(name)
        return [entry for entry in self._entries.values() if local or not entry.local]

    def usable(self) -> list[CatalogEntry]:
        """Every command whose declaration Typer accepts. Any other is its plugin's fault."""
        found = []
        for entry in self.entries():
            with contextlib.suppress(PluginFault):
                found += [entry] if entry.parser else []
        return found

    def find(self, words: list[str]) -> tuple[CatalogEntry | None, list[str]]:
        """The command with the longest name that `words` start with, and the words after it."""
        # In `watch --session TASK list`, `list` is not a program to watch.
        if skipped := _shared_options(words[1:]):
            entry, rest = self.find([words[0], *words[1 + len(skipped) :]])
            if entry and " " in entry.command.name:
                return entry, [*skipped, *rest]
        if name := self._local_name(words):
            self._load(name)
            if name in self._broken:
                raise InvalidInput(f"`zero {name}` cannot be loaded: {self._broken[name]}.")
        for count in range(min(len(words), 3), 0, -1):
            entry = self._entries.get(" ".join(words[:count]))
            if entry and entry.command.name.count(" ") == count - 1:
                return entry, words[count:]
        return None, words

    def under(self, name: str) -> list[CatalogEntry]:
        """The visible commands whose names go on from `name`."""
        for local in list(self._unloaded):
            if local.startswith(f"{name} "):
                self._load(local)
        found = self._entries.items()
        return [e for key, e in found if key.startswith(f"{name} ") and not e.command.hidden]

    def unknown(self, words: list[str]) -> InvalidInput:
        group = self.under(words[0])
        typed = " ".join(words[: 2 if group else 1])
        if group:
            remedy = f"It has: {', '.join(e.command.name.partition(' ')[2] for e in group)}."
        else:
            names = [*(n for n, e in self._entries.items() if not e.command.hidden), *self._local]
            close = [
                name for name in [*names, "--version"] if name.endswith((f" {typed}", f"--{typed}"))
            ]
            firsts = {name.split()[0] for name in names}
            close = close[:3] or difflib.get_close_matches(typed[:40], firsts, 1, 0.75)
            guesses = " or ".join(f"`zero {name}`" for name in close)
            remedy = f"Did you mean {guesses}?" if close else "`zero help` lists them."
        return InvalidInput(f"There is no command `{one_line(typed, 60)}`.", remedy, code="usage")

    def _local_name(self, words: list[str]) -> str | None:
        names = (" ".join(words[:count]) for count in (2, 1))
        return next((name for name in names if name in self._local), None)

    def _load(self, name: str) -> None:
        if candidate := self._unloaded.pop(name, None):
            plugin = load(candidate)
            if plugin.broken:
                self._broken[name] = plugin.broken
            for command in plugin.commands:
                self._entries.setdefault(
                    command.name, CatalogEntry(command, "In this terminal", local=True)
                )


def _shared_options(words: list[str]) -> list[str]:
    """The leading options of the kind that people also type between a command's two words."""
    count = 0
    while count < len(words) and words[count].partition("=")[0] in ("--json", "--session"):
        count += 2 if words[count] == "--session" else 1
    return words[:count]
