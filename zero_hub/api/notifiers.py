"""Ways to get the person's attention."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from zero_hub.api.context import Context


@dataclass(frozen=True, slots=True)
class Notice:
    """A new ask, or a task, that needs the person. `id` is the id of that ask or task."""

    id: str
    title: str
    """The headline."""
    text: str


class Notifier(ABC):
    """Gets the person's attention."""

    @abstractmethod
    async def notify(self, notice: Notice, ctx: Context) -> None:
        """Show a notice."""
