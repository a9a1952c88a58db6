"""How several hubs that have the same rule start one task for an item between them."""

from abc import ABC, abstractmethod

from zero_hub.api.context import Context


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
