"""How `zero setup` edits the person's own settings for an agent's CLI."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path


class ServerEntry(ABC):
    """The MCP server `zero` in one format of settings. Text that is not valid is a `ValueError`."""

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
        """The text with the entry, and otherwise as it was."""

    @abstractmethod
    def removed(self, text: str) -> str:
        """The text without the entry, and otherwise as it was."""
