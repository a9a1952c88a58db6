"""Shares a rule's items with the other hubs of its pool, and notices one that has gone silent."""

from dataclasses import dataclass

import msgspec

from zero_hub.api import ItemClaims, ItemProgress, ZeroError, counted, one_line
from zero_hub.follows.rule_records import RuleRecords, StartedItem
from zero_hub.host.plugin import Plugin
from zero_hub.host.registry import Plugins
from zero_hub.rules.capacity import RuleCapacity

_POOL_SECONDS = 30


@dataclass
class RulePools:
    plugins: Plugins
    records: RuleRecords
    capacity: RuleCapacity

    async def holder(self, pool: str, key: str, *, take: bool) -> str:
        """The other computer of the pool that has an item, if one does."""
        if not pool:
            return ""
        plugin, claims = self._claims()
        ask = claims.take if take else claims.holder
        holder = await plugin.run(lambda: ask(pool, key, plugin.context), _POOL_SECONDS)
        return one_line(holder or "", 80)

    async def take_over(self, pool: str, item: StartedItem) -> str:
        """Gives the computer that was quicker, if one was."""
        plugin, claims = self._claims()
        holder = await plugin.run(
            lambda: claims.take_over(pool, item.pool_key, item.elsewhere, plugin.context),
            _POOL_SECONDS,
        )
        return one_line(holder or "", 80)

    def left_to_others(self, name: str) -> list[StartedItem]:
        """What other computers of the pool have, and still matches. Oldest first."""
        return [s for s in self.records.started.of_rule(name) if s.elsewhere and s.matches]

    async def exchange_reports(self, name: str, pool: str) -> None:
        """Report on this hub's unfinished items, and hear how the others' are going."""
        for item in self.records.started.of_rule(name):
            is_open = item.progress != "finished" and (item.task or item.matches)
            if item.pool_key and is_open:
                heard = await self._progress(pool, item)
                # After an outage of the server, every hub seems silent until its next report.
                first = heard == "silent" and item.progress == "working"
                progress = "doubtful" if first else heard
                if progress != item.progress and item == self.records.started.one(name, item.key):
                    self.records.started.save(msgspec.structs.replace(item, progress=progress))

    def problem(self, name: str) -> str:
        silent = [each for each in self.left_to_others(name) if each.progress == "silent"]
        if not silent:
            return ""
        computers = ", ".join(sorted({each.elsewhere for each in silent}))
        return (
            f"Nothing has been heard for a while from {computers}, with "
            f"{counted(len(silent), 'item')} unfinished, which `zero rule show {name}` lists. If "
            f"it is not coming back, `zero rule resume {name} --take EVENT` starts one here."
        )

    async def _progress(self, pool: str, item: StartedItem) -> ItemProgress:
        (plugin, claims), key = self._claims(), item.pool_key
        if item.elsewhere:
            return await plugin.run(
                lambda: claims.progress(pool, key, plugin.context), _POOL_SECONDS
            )
        task = self.capacity.tasks.get(item.task)
        over = task is None or self.capacity.is_finished(task)
        await plugin.run(
            lambda: claims.report(pool, key, plugin.context, finished=over), _POOL_SECONDS
        )
        return "finished" if over else "working"

    def _claims(self) -> tuple[Plugin, ItemClaims]:
        # The built-in one is always there, so one that the person installed has to come first.
        for plugin in sorted(self.plugins.all, key=lambda each: each.built_in):
            for claims in plugin.item_claims:
                return plugin, claims
        raise ZeroError("No plugin gives pools.", "See `zero plugin list`.")
