"""A caller on another computer."""

from collections.abc import Sequence
from pathlib import Path

from zero_hub.api import InvalidInput
from zero_hub.daemon.calls.caller import HubCaller


class RemoteCaller(HubCaller):
    """What it has read is read on its side. Any other path is one on this computer."""

    remote = True

    @property
    def folder(self) -> Path:
        raise self._parts.roots.no_folder()

    def path(self, typed: str) -> Path:
        return self._parts.roots.path(typed)

    async def readable(self, typed: str) -> Path:
        return self.path(typed)

    async def locate(self, typed: str) -> str:
        if self.confined:  # from here, nobody can tell whether it is inside the agent's sandbox
            doing = "read this file on its own computer"
            await self._parts.hub.run(
                lambda: self._parts.rights.confirm_outsider(self.agent, doing, typed)
            )
        return typed

    async def launch(self, argv: Sequence[str]) -> int:
        raise InvalidInput(
            "This starts a program beside its caller, and you are on another computer.",
            "Run it on the hub's own.",
        )
