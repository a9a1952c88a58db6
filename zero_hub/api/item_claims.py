"""How several hubs that have the same rule start one task for an item between them."""

from abc import ABC, abstractmethod
from typing import Literal

from zero_hub.api.context import Context

ItemProgress = Literal["working", "silent", "finished"]
"""How an item is going on the hub that has it. `silent`: its reports have stopped too soon."""


class ItemClaims(ABC):
    """A record, shared by the hubs of a pool, of which has each item. `rule add --pool` uses it.

    Raise `TryLater` if it cannot be reached. The item then waits, and nothing starts.
    """

    @abstractmethod
    async def holder(self, pool: str, key: str, ctx: Context) -> str | None:
        """The name of the other computer that has the item. None if nobody has, or this hub has."""

    @abstractmethod
    async def take(self, pool: str, key: str, ctx: Context) -> str | None:
        """Like `holder`, but an item that nobody has becomes this hub's, atomically.

        After a crash the hub asks again, and must get the same answer.
        """

    @abstractmethod
    async def take_over(self, pool: str, key: str, holder: str, ctx: Context) -> str | None:
        """Like `take`, but also if the computer `holder` has it. Only the person asks for this."""

    async def report(self, pool: str, key: str, ctx: Context, *, finished: bool) -> None:
        """Say that this hub still has an item: each minute, and once when its task is finished."""
        return

    async def progress(self, pool: str, key: str, ctx: Context) -> ItemProgress:
        """What the reports say of another computer's item. By default, none is ever silent."""
        return "working"
