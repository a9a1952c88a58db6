"""Empties the outbox: retries, floods, quiet hours, and the news that a card has ended."""

import logging
from dataclasses import dataclass
from functools import partial

from zero_hub.api import InvalidInput, ZeroError, counted
from zero_hub.asks.inbox import Inbox
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.host.plugin import PluginFault
from zero_hub.notifications.notices import NoticeBuilder
from zero_hub.notifications.outbox import NoticeKind, Outbox, OutboxEntry, Stage
from zero_hub.notifications.routes import CALL_SECONDS, Route, Routes
from zero_hub.notifications.time_of_day import is_quiet

log = logging.getLogger(__name__)
BURST = 5
"""How many unanswered messages a notifier gets in `_BURST_SECONDS` before the rest are gathered."""
_BURST_SECONDS = 60
_GATHER_SECONDS = 2
_BETWEEN_FLOODS_SECONDS = 30
_LISTED_IN_A_FLOOD = 15
_MOST_FAULTS = 5
_STALE_SECONDS = 2 * 86400
_KEPT_FOR_REPLIES = 200


@dataclass
class NoticeSender:
    clock: Clock
    config: Config
    jobs: BackgroundJobs
    inbox: Inbox
    routes: Routes
    outbox: Outbox
    notices: NoticeBuilder

    async def run(self) -> None:
        """Each notifier has a job of its own, so that a slow one delays no other."""
        self.outbox.drop([each for each in self.outbox.all() if self._is_orphan(each)])
        self.outbox.add_missing_cards()
        for route in self.routes.values():
            self.jobs.keep(partial(self._serve, route))
        try:
            while True:
                self.outbox.save()
                await self.outbox.changed.wait()
        finally:
            self.outbox.save()

    def is_quiet(self, route: Route) -> bool:
        hours = self.config.core.phone.quiet_hours
        return route.channel is not None and is_quiet(hours, self.clock.now())

    def _is_orphan(self, entry: OutboxEntry) -> bool:
        """A plugin that is broken today may be back tomorrow."""
        if route := self.routes.get(entry.route):
            return bool(route.channel and not self.notices.pairings.address(route.name))
        return entry.created < self.clock.now() - _STALE_SECONDS

    async def _serve(self, route: Route) -> None:
        while True:
            if entry := self._next(route):
                await self._send(route, entry)
                retry_at = self.clock.now() + route.sending.pause
                await self.outbox.changed.until(lambda: not route.sending.pause, retry_at)
            else:
                held = any(each.stage is Stage.WAITING for each in self.outbox.of(route))
                await self.outbox.changed.wait(self.clock.now() + 1 if held else None)

    def _next(self, route: Route) -> OutboxEntry | None:
        """The entry to send or to settle now. One that has made the plugin fail goes last."""
        open_asks = {ask.id for ask in self.inbox.open_asks()}
        self._tidy(route, open_asks)
        entries = sorted(self.outbox.of(route), key=lambda entry: entry.faults)
        waiting = [entry for entry in entries if entry.stage is Stage.WAITING]
        due = [entry for entry in waiting if entry.wanted]
        if waiting and not due and not self.is_quiet(route):
            due = self._within_burst(route, entries, waiting, open_asks)
        due += [
            entry
            for entry in entries
            if entry.stage is Stage.SHOWN
            and (entry.ask not in open_asks if entry.ask else entry.outcome)
        ]
        return min(due, key=lambda entry: entry.faults, default=None)

    def _within_burst(
        self,
        route: Route,
        entries: list[OutboxEntry],
        waiting: list[OutboxEntry],
        open_asks: set[str],
    ) -> list[OutboxEntry]:
        now = self.clock.now()
        if floods := [entry for entry in waiting if entry.kind is NoticeKind.FLOOD]:
            return floods
        lately = [entry for entry in entries if abs(now - entry.sent) < _BURST_SECONDS]
        room = BURST - sum(
            entry.kind is NoticeKind.NEWS or entry.ask in open_asks for entry in lately
        )
        if len(waiting) <= room:
            return waiting
        if room > 0 and (cards := [entry for entry in waiting if entry.ask in open_asks]):
            return cards
        if all(abs(now - entry.created) < _GATHER_SECONDS for entry in waiting):
            return []
        if len(waiting) == 1 and room == 0:
            return waiting
        if any(
            entry.kind is NoticeKind.FLOOD and abs(now - entry.sent) < _BETWEEN_FLOODS_SECONDS
            for entry in lately
        ):
            return []
        return waiting if len(waiting) == 1 else [self._gather(route, waiting, open_asks)]

    def _gather(self, route: Route, waiting: list[OutboxEntry], open_asks: set[str]) -> OutboxEntry:
        waiting = sorted(waiting, key=lambda entry: entry.ask not in open_asks)
        cards = sum(entry.ask in open_asks for entry in waiting)
        counts = {"card": cards, "notice": len(waiting) - cards}
        title = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
        lines = [
            f"{entry.title}{'' if not entry.ask or entry.ask in open_asks else ' (expired)'}: "
            f"{self.notices.line(entry)}"
            for entry in waiting[:_LISTED_IN_A_FLOOD]
        ]
        if rest := len(waiting) - len(lines):
            lines.append(f"And {rest:,} more. `zero list` and `zero board` show them all.")
        for entry in waiting:
            if entry.ask in open_asks:
                self.outbox.change(entry.id, stage=Stage.GATHERED)
            else:
                self.outbox.finish(entry.id)
        flood = self.outbox.add(route, NoticeKind.FLOOD, title, "\n".join(lines))
        self.outbox.change(flood.id, lists_cards=cards > 0)
        return self.outbox[flood.id]

    def _tidy(self, route: Route, open_asks: set[str]) -> None:
        """Drop what is no longer worth sending. A card that was missed still is, on a phone."""
        now, entries = self.clock.now(), self.outbox.of(route)
        missed = {ask.id for ask in self.inbox.missed()} if route.channel and entries else set()

        def is_moot(entry: OutboxEntry) -> bool:
            if entry.ask in open_asks:
                return False
            if entry.stage is Stage.FINISHED:
                return not route.channel and now - entry.sent > _BURST_SECONDS
            if entry.stage is Stage.SHOWN:
                return not entry.ask and now - entry.created > _STALE_SECONDS
            if entry.ask and (entry.stage is Stage.GATHERED or entry.ask not in missed):
                return True
            return now - entry.created > _STALE_SECONDS

        self.outbox.drop([entry for entry in entries if is_moot(entry)])
        finished = [
            entry
            for entry in self.outbox.of(route)
            if entry.stage is Stage.FINISHED and entry.ask not in open_asks
        ]
        self.outbox.drop(finished[:-_KEPT_FOR_REPLIES])

    async def _send(self, route: Route, entry: OutboxEntry) -> None:
        plugin, notice = route.plugin, self.notices.build(route, entry)
        is_new = entry.stage is Stage.WAITING
        method = route.notifier.notify if is_new else route.notifier.settled
        self.outbox.save()  # so that a retry after a crash has the same key and buttons
        try:
            receipt = await plugin.run(lambda: method(notice, plugin.context), CALL_SECONDS)
        except ZeroError as error:
            route.failed(route.sending, error)
            faults = entry.faults + isinstance(error, PluginFault)
            self.outbox.change(entry.id, faults=faults)
            if isinstance(error, InvalidInput) or faults >= _MOST_FAULTS:
                log.warning("notifier %s never took %r: %s", route.name, entry.title, error)
                self.outbox.finish(entry.id)
            return
        route.worked(route.sending)
        if is_new:
            receipt = receipt if isinstance(receipt, str) else ""
            self.outbox.change(entry.id, sent=self.clock.now(), receipt=receipt, faults=0)
        if entry.kind in (NoticeKind.CARD, NoticeKind.TEST) and not notice.outcome:
            self.outbox.change(entry.id, stage=Stage.SHOWN)
        else:
            self.outbox.finish(entry.id)
