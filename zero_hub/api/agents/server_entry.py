"""How `zero setup` edits the person's own settings for an agent's CLI."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path


class ServerEntry(ABC):
    """Edits the `zero` MCP server's entry in a settings file. Invalid text raises `ValueError`."""

    def __init__(
        self, files: Sequence[Path], command: Sequence[str], env: Mapping[str, str]
    ) -> None:
        """The CLI reads all of `files`. The entry goes into the first that exists."""
        self.files = files
        self.command = list(command)
        self.env = dict(env)

    @abstractmethod
    def program(self, text: str) -> object:
        """The program that the entry runs, or None if there is no entry."""

    @abstractmethod
    def added(self, text: str) -> str:
        """Return the text with the entry added and nothing else changed."""

    @abstractmethod
    def removed(self, text: str) -> str:
        """Return the text with the entry removed and nothing else changed."""
