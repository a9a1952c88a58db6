"""An agent's own interface, in a terminal that the person can attach to."""

from abc import ABC, abstractmethod


class Screen(ABC):
    """A program in a terminal of the hub's. Once it has ended, input to it is dropped."""

    @abstractmethod
    async def type(self, text: str) -> None:
        """Type one line of text, with no Enter."""

    @abstractmethod
    async def paste(self, text: str) -> None:
        """Paste text, so that its line ends and tabs are not keys."""

    @abstractmethod
    async def press(self, key: str) -> None:
        """Press a key, by tmux's name for it: `Enter`, `Escape`, `C-c`."""

    @abstractmethod
    async def lines(self) -> list[str]:
        """The lines on the screen, with their colour escapes."""

    @abstractmethod
    async def ended(self) -> str:
        """Wait for the program's end, and give the last lines that it showed."""
