"""Ways to get the person's attention."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from zero_hub.api.context import Context


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that needs the person: a new ask, or a task. `id` is the ask's or the task's."""

    id: str
    title: str
    """The headline."""
    text: str


class Notifier(ABC):
    """Gets the person's attention."""

    @abstractmethod
    async def notify(self, notice: Notice, ctx: Context) -> None:
        """Show a notice."""
