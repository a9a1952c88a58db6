"""The few questions by which a pull request is found from a checkout or from a task's calls."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from zero_hub.api.context import Context
from zero_hub.api.forge_settings import ForgeSettings
from zero_hub.api.forges.attribution.dialect import ForgeDialect
from zero_hub.api.forges.forge import BranchPull
from zero_hub.api.forges.status.cursor import ForgeCursor
from zero_hub.api.forges.targets.checkout import forge_remotes
from zero_hub.api.forges.targets.items import ItemTarget
from zero_hub.api.forges.targets.links import ForgeLinks


@dataclass
class PullLookup(ABC):
    """What `OwnPullFinder` and `target_in_checkout` ask of a forge."""

    ctx: Context
    settings_type: type[ForgeSettings]
    links: ForgeLinks
    dialect: ForgeDialect

    def settings(self) -> ForgeSettings:
        """The plugin's settings as they are now."""
        return self.ctx.settings(self.settings_type)

    async def remotes(self, folder: Path) -> dict[str, tuple[str, str]]:
        """The host and the repository of each remote on this forge, by the remote's name."""
        parse = partial(self.links.remote, settings=self.settings())
        return await forge_remotes(self.ctx.env, folder, parse)

    @abstractmethod
    async def has_token(self, host: str) -> bool:
        """Whether requests to the host are signed in."""

    @abstractmethod
    async def opened_at(self, target: ItemTarget) -> float:
        """When a pull request was opened. 0 for an issue."""

    @abstractmethod
    async def branch_pulls(
        self, host: str, repo: str, head_repo: str, branch: str
    ) -> Sequence[BranchPull]:
        """As `Forge.branch_pulls`."""

    @abstractmethod
    async def first_cursor(self, target: ItemTarget) -> ForgeCursor:
        """A cursor that has seen only the item itself, and whose next read gets the item again."""
