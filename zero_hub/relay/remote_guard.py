"""Limits another computer's hub to the caller's streams and the files that its command names."""

import json
from collections.abc import Callable

from zero_hub.relay import wire
from zero_hub.relay.home import Home
from zero_hub.relay.plugin_packages import add_to_path
from zero_hub.relay.terminal import Terminal

_JSON_OPTION = "--input-json"
_AGENT = "ZERO_AGENT"
_PIPED_TO = ("auth", "table")  # these take standard input with no `-` to say so
_FILES_THERE = ("spawn", "fork", "send", "queue")  # their `--file` is in the task's workspace
_PATHS_THERE = "zero_hub.hub_paths"
"""The entry points that name the commands whose words are all meant for the hub's computer."""


class GuardedTerminal(Terminal):
    """Hides the caller's folder and every variable but an agent's name, and starts only a pager.

    `argv` is what the caller typed. Arguments that a hub sends for resuming unlock no file.
    """

    def __init__(self, terminal: Terminal, argv: list[str], computer: str) -> None:
        # Without its name, an agent outside Zero would pass for the person.
        self.env = {name: value for name, value in terminal.env.items() if name == _AGENT}
        self.python = ""
        self._terminal = terminal
        self._computer = computer
        self._command, *words = [word for word in argv if word != "--json"] or [""]
        self._named = {"-"} if self._command in _PIPED_TO else set()
        self._json_files: set[str] = set()
        for before, word in zip(["", *words], words, strict=False):
            option, equals, value = word.partition("=")
            if not (equals and option.startswith("--")):
                option, value = before, word
            if option != _JSON_OPTION:
                self._name(option, value)
            elif value.startswith("@"):
                self._json_files.add(value[1:])
            else:
                self._name_values(value)

    def connected(self, hang_up: Callable[[], None]) -> None:
        self._terminal.connected(hang_up)

    def folder(self) -> str:
        return ""

    def flags(self) -> str:
        flags, env = self._terminal.flags(), self._terminal.env
        plain = env.get("NO_COLOR") or env.get("TERM") == "dumb"
        return flags.replace(wire.STDERR_IS_TERMINAL, "") if plain else flags

    def write(self, stream: int, data: bytes) -> None:
        self._terminal.write(stream, data)

    def page(self, data: bytes) -> None:
        if self._command == "diff" and wire.CAN_PAGE in self.flags():
            self._terminal.page(data)
        else:
            self.write(1, data)

    def read(self, path: str, count: int) -> bytes:
        if not (path in self._json_files or (path in self._named and self._names_files_here())):
            raise OSError("another computer may read only the files that your command names")
        if path.startswith("~/") and "HOME" in self._terminal.env:
            found = self._terminal.env["HOME"] + path[1:]
        else:
            found = path if path == "-" or path[:1] == "/" else f"{self._terminal.folder()}/{path}"
        data = self._terminal.read(found, count)
        if path in self._json_files:
            self._name_values(data.decode("utf-8-sig", "replace"))
        return data

    def prompt(self, question: str, secret: bool) -> str:
        if wire.STDIN_IS_TERMINAL not in self._terminal.flags() and self._command not in _PIPED_TO:
            raise OSError("another computer may ask questions only at a terminal")
        return self._terminal.prompt(f"[{self._computer}] {question}", secret)

    def answer(self, kind: bytes, fields: list[str]) -> bytes:
        reads = kind == wire.READ and fields[0].isdecimal() and len(fields[0]) < 9
        if len(fields) != 2 or not (reads or kind == wire.PROMPT):
            raise OSError("another computer may not do that on this one")
        return super().answer(kind, fields)

    def _names_files_here(self) -> bool:
        from importlib.metadata import entry_points  # slow, and most calls read no file

        add_to_path(Home.of(self._terminal.env))
        return self._command not in entry_points(group=_PATHS_THERE).names

    def _name_values(self, text: str) -> None:
        try:
            values = json.loads(text)
        except (ValueError, RecursionError):
            return  # the hub will say what is wrong with it
        for key, value in values.items() if isinstance(values, dict) else ():
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, str):
                    self._name(f"--{key}", item)

    def _name(self, option: str, value: str) -> None:
        """A path that is meant for the hub's computer may well exist on this one too."""
        if not (option == "--file" and self._command in _FILES_THERE):
            self._named.add(value.removeprefix("@") if option.lower().endswith("json") else value)
