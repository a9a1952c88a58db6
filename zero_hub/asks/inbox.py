"""Opens and closes asks. Each has one outcome, however answers and expiry race."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import msgspec

from zero_hub.api import InvalidInput, NotFound, one_line
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.asks.model import Ask
from zero_hub.clock import Changes, Clock
from zero_hub.config.file import Config
from zero_hub.listeners import Listeners
from zero_hub.store.database import Store
from zero_hub.store.records import new_id

ASK_PREFIX = "a_"
_decode = msgspec.json.Decoder(Ask).decode


class Inbox:
    def __init__(self, store: Store, clock: Clock, changes: Changes, config: Config) -> None:
        self.opened: Listeners[[Ask]] = Listeners()
        self.closed: Listeners[[Ask]] = Listeners()
        self.waiting: Counter[str] = Counter()
        """How many calls are blocked on each ask."""
        self.stopping = False
        """Set when the hub is stopping, which is no reason to withdraw a card."""
        self._store = store
        self._clock = clock
        self._changes = changes
        self._config = config
        self._missed: list[Ask] | None = None
        """Kept until an ask changes, since every look at the board needs them."""
        self._open = {ask.id: ask for ask in self._select("state = 'open'")}
        self._abandoned = {ask.id: ask for ask in self._open.values() if ask.task and ask.replies}
        """The asks that a turn may have been cut off from, and so may make again."""

    def open_asks(self, kind: AskKind | None = None) -> list[Ask]:
        return [ask for ask in self._open.values() if kind in (None, ask.card.kind)]

    def missed(self) -> list[Ask]:
        if self._missed is None:
            self._missed = self._select("state = 'missed'")
        return self._missed

    def everything(self) -> list[Ask]:
        return self._select("1")

    def with_ids(self, ids: Iterable[str]) -> list[Ask]:
        return [ask for each in ids for ask in self._select("id = ?", each)]

    def has_asked(self, agent: str) -> bool:
        return bool(self._select("json_extract(data, '$.agent') = ?", agent, tail="LIMIT 1"))

    def latest(self, task: str, kind: AskKind) -> Ask | None:
        where = "json_extract(data, '$.task') = ? AND json_extract(data, '$.card.kind') = ?"
        return next(iter(self._select(where, task, kind, tail="DESC LIMIT 1")), None)

    def last_declined(self, about: tuple[str, ...]) -> Ask | None:
        """The newest declined ask whose `about` begins with these."""
        same = [f"json_extract(data, '$.about[{place}]') = ?" for place in range(len(about))]
        where = " AND ".join(["state = 'declined'", *same])
        return next(iter(self._select(where, *about, tail="DESC LIMIT 1")), None)

    def get(self, typed: str) -> Ask:
        if ask := self._open.get(typed):
            return ask
        for ask in self._select("id = ?", typed):
            return ask
        raise NotFound(f"There is no ask {one_line(typed, 60)!r}.", "`zero list --all` shows them.")

    def open(
        self, card: Card, *, ttl: float | None = None, lasting: bool = False, **fields: Any
    ) -> Ask:
        """Add a card. It expires after `ttl` seconds or the usual time, unless it is `lasting`."""
        now = self._clock.now()
        expires = None if lasting else now + (ttl or self._config.core.asks.expiry_minutes * 60)
        ask = Ask(new_id(ASK_PREFIX, length=8), card, now, expires=expires, **fields)
        with self._store.transaction():
            self._store.after_commit(partial(self._announce, ask))
            return self.save(ask)

    def abandon(self, asks: Iterable[Ask]) -> None:
        self._abandoned |= {ask.id: ask for ask in asks}

    def reclaim(self, task: str, card: Card, about: tuple[str, ...]) -> Ask | None:
        """The same ask as it now stands, if the task made it before and was cut off from it."""
        for ask in self._abandoned.values():
            if (ask.task, ask.card, ask.about) == (task, card, about) and not self.waiting[ask.id]:
                del self._abandoned[ask.id]
                return self.get(ask.id)
        return None

    def close(self, typed: str, answer: Answer) -> Ask:
        """Record an answer. `AskOperations.close` also carries out what the answer means."""
        ask = self.get(typed)
        if ask.answer and not ask.missed:
            raise InvalidInput(
                f"Ask {ask.id} is no longer open: it is {ask.state}.",
                f"`zero status {ask.id}` shows it.",
                code="ask_closed",
            )
        return self._closed(ask, answer)

    def withdraw_where(self, chosen: Callable[[Ask], bool], reason: str) -> None:
        for ask in filter(chosen, self.open_asks()):
            self._closed(ask, Answer(AskState.WITHDRAWN, reason))

    async def wait(self, ask_id: str, deadline: float | None = None) -> Ask:
        """Wait until an ask is settled. A fleeting one is withdrawn if the wait is cancelled."""
        self.waiting[ask_id] += 1
        self._changes.fire()
        try:
            await self._changes.until(lambda: self.get(ask_id).settled, deadline)
        except asyncio.CancelledError:
            if (ask := self._open.get(ask_id)) and ask.task and ask.replies and not ask.fleeting:
                self._abandoned[ask_id] = ask
            raise
        finally:
            self.waiting -= Counter([ask_id])
            if not self.stopping:
                self.withdraw_where(lambda a: a.id == ask_id and a.fleeting, "The agent moved on.")
            self._changes.fire()
        return self.get(ask_id)

    def expire_due(self) -> list[Ask]:
        now = self._clock.now()
        due = [ask for ask in self.open_asks() if ask.expires is not None and ask.expires <= now]
        return [self._closed(ask, Answer(AskState.EXPIRED)) for ask in due]

    def rewind(self) -> None:
        """Give an ask that seems to come from the future its whole time again, from now."""
        now = self._clock.now()
        for ask in self.open_asks():
            if ask.created > now:
                expires = ask.expires and ask.expires - (ask.created - now)
                self.save(msgspec.structs.replace(ask, created=now, expires=expires))

    def next_expiry(self) -> float | None:
        return min((a.expires for a in self._open.values() if a.expires is not None), default=None)

    def forget(self, task: str) -> None:
        """Withdraw and delete the asks of a task that is being deleted."""
        self.withdraw_where(lambda ask: ask.task == task, "Its task was deleted.")
        self._abandoned = {key: ask for key, ask in self._abandoned.items() if ask.task != task}
        self._store.execute("DELETE FROM asks WHERE json_extract(data, '$.task') = ?", task)
        self._missed = None

    def save(self, ask: Ask) -> Ask:
        with self._store.transaction():
            self._store.execute(
                "INSERT INTO asks VALUES (?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET state = excluded.state, data = excluded.data",
                ask.id,
                ask.detailed_state,
                msgspec.json.encode(ask).decode(),
            )
            self._store.on_rollback(partial(self._hold, ask.id, self._open.get(ask.id)))
            self._hold(ask.id, None if ask.answer else ask)
            self._store.after_commit(self._changes.fire)
        return ask

    def unsettled(self) -> list[Ask]:
        """Approved commands that have not ended."""
        return self._select("state = 'running'")

    def _announce(self, ask: Ask) -> None:
        if ask.id in self._open:  # the card of a command that is already allowed closes at once
            self.opened.announce(ask)

    def _closed(self, ask: Ask, answer: Answer) -> Ask:
        now = self._clock.now()
        ask = msgspec.structs.replace(ask, answer=answer, closed=now, late=ask.missed)
        with self._store.transaction():
            self._store.after_commit(partial(self.closed.announce, ask))
            return self.save(ask)

    def _hold(self, ask_id: str, ask: Ask | None) -> None:
        self._missed = None
        if ask:
            self._open[ask_id] = ask
        else:
            self._open.pop(ask_id, None)

    def _select(self, where: str, *values: object, tail: str = "") -> list[Ask]:
        rows = self._store.execute(
            f"SELECT id, data FROM asks WHERE {where} ORDER BY rowid {tail}", *values
        )
        asks = []
        for key, data in rows:
            try:
                asks.append(_decode(data))
            except msgspec.DecodeError as error:
                if (
                    text := f"{key} in the table asks is set aside: {error}."
                ) not in self._store.bad_rows:
                    self._store.bad_rows.append(text)
        return asks
