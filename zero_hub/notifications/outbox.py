"""What each notifier is still to be given, and what it was given."""

import contextlib
from enum import StrEnum

import msgspec

from zero_hub.api import ZeroError, one_line
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.clock import Clock, Signal
from zero_hub.host.secrets import Secrets
from zero_hub.notifications.pairings import Pairings
from zero_hub.notifications.routes import Route, Routes
from zero_hub.store.database import Store
from zero_hub.store.records import Records, new_id

_TITLE_CHARACTERS = 100


class NoticeKind(StrEnum):
    CARD = "card"
    NEWS = "news"
    FLOOD = "flood"
    """One message that lists many others."""
    SUMMARY = "summary"
    TEST = "test"


class Stage(StrEnum):
    WAITING = "waiting"
    GATHERED = "gathered"
    """A card that a flood's message listed, which the person may still call for."""
    SHOWN = "shown"
    """A card whose end the notifier has yet to hear of."""
    FINISHED = "finished"


class OutboxEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    route: str
    kind: NoticeKind
    created: float
    title: str
    text: str = ""
    """Empty for a card, which is read from the inbox when it is sent."""
    ask: str = ""
    task: str | None = None
    stage: Stage = Stage.WAITING
    wanted: bool = False
    """Whether the person asked for it, so that neither quiet hours nor a flood holds it."""
    sent: float = 0
    receipt: str = ""
    faults: int = 0
    lists_cards: bool = False
    """Whether a flood has cards that the person can call for."""
    outcome: str = ""
    """What came of a test card."""


class Outbox(Records[OutboxEntry]):
    """Changes are made in memory and stored by `save`, so a full disk silences nothing."""

    def __init__(
        self,
        store: Store,
        clock: Clock,
        secrets: Secrets,
        inbox: Inbox,
        routes: Routes,
        pairings: Pairings,
    ) -> None:
        super().__init__(store, "outbox", OutboxEntry)
        self.changed = Signal(clock)
        self._clock = clock
        self._secrets = secrets
        self._inbox = inbox
        self._routes = routes
        self._pairings = pairings
        self._unsaved: set[str] = set()

    def of(self, route: Route) -> list[OutboxEntry]:
        return [entry for entry in self._records.values() if entry.route == route.name]

    def add(
        self,
        route: Route,
        kind: NoticeKind,
        title: str,
        text: str = "",
        *,
        ask: str = "",
        task: str | None = None,
    ) -> OutboxEntry:
        entry = OutboxEntry(
            new_id("n_", self, length=10),
            route.name,
            kind,
            self._clock.now(),
            one_line(self._secrets.redact(title), _TITLE_CHARACTERS),
            self._secrets.redact(text),
            ask,
            task,
            wanted=kind in (NoticeKind.TEST, NoticeKind.SUMMARY),
        )
        self._hold(entry.id, entry)
        self._touch(entry.id)
        return entry

    def add_news(self, task: str, title: str, text: str, *, phone_only: bool = False) -> None:
        for route in self._pairings.paired() if phone_only else self._in_use():
            self.add(route, NoticeKind.NEWS, title, text, task=task)

    def ask_opened(self, ask: Ask) -> None:
        for route in self._in_use():
            self._add_card(route, ask)

    def ask_closed(self, ask: Ask) -> None:
        self.changed.fire()

    def add_missing_cards(self) -> None:
        """For a channel that is new, and for a card that was opened just before a crash."""
        for route in self._in_use():
            known = {entry.ask for entry in self.of(route)}
            for ask in self._inbox.open_asks():
                if ask.id not in known:
                    self._add_card(route, ask)

    def change(self, key: str, **changes: object) -> None:
        if key in self:  # its channel may have been turned off during a send
            self.update_in_memory(key, **changes)
            self._touch(key)

    def finish(self, key: str) -> None:
        """Only what a reply needs is kept, so that a deleted task leaves no words here."""
        self.change(key, stage=Stage.FINISHED, title="", text="")

    def drop(self, entries: list[OutboxEntry]) -> None:
        for entry in entries:
            self._hold(entry.id, None)
            self._touch(entry.id)

    def save(self) -> None:
        if self._unsaved:
            with contextlib.suppress(ZeroError):  # the disk is full
                with self._store.transaction():
                    self.flush(sorted(self._unsaved & set(self), key=lambda k: self[k].created))
                    for key in self._unsaved - set(self):
                        self._store.execute("DELETE FROM outbox WHERE id = ?", key)
                self._unsaved.clear()

    def _add_card(self, route: Route, ask: Ask) -> None:
        title = f"{ask.agent or 'An agent'} asks"
        self.add(route, NoticeKind.CARD, title, ask=ask.id, task=ask.task)

    def _in_use(self) -> list[Route]:
        return [r for r in self._routes.values() if not r.channel or self._pairings.address(r.name)]

    def _touch(self, key: str) -> None:
        self._unsaved.add(key)
        self.changed.fire()
