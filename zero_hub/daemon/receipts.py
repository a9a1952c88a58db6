"""`--idempotency-key`: a call that comes again gets the first one's result, and does nothing.

A command of the hub's that makes something calls `caller.keep` inside its transaction, so the
receipt and the effect commit together. One whose effect is outside the store is marked as begun
first: after a crash it is never run twice, and the retry says that its outcome is unknown.
"""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from weakref import WeakValueDictionary

import msgspec

from zero_hub import limits
from zero_hub.api import Effect, InvalidInput, Result, ZeroError, one_line
from zero_hub.cli.caller import Client
from zero_hub.cli.catalog import Entry
from zero_hub.cli.output import encode
from zero_hub.clock import Clock
from zero_hub.host.plugin import PluginFault
from zero_hub.store.database import Store


class Kept(msgspec.Struct, frozen=True):
    data: msgspec.Raw
    text: str
    exit_code: int
    warnings: Sequence[str]


class Receipt(msgspec.Struct, omit_defaults=True):
    """A call's input, as digests, and what came of it."""

    call: str
    reads: list[tuple[str, int, str]] = []
    folder: str = ""
    """The caller's, if the command went by it."""
    result: Kept | None = None
    then: Sequence[str] = ()
    """The call that sees it to its end, such as a wait for an ask's answer."""


class Receipts:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def once(
        self,
        key: str,
        entry: Entry,
        values: object,
        caller: Client,
        run: Callable[[], Awaitable[Result]],
        go_on: Callable[[list[str]], Awaitable[Result]],
    ) -> Result:
        if not key.strip() or len(key) > limits.LABEL_CHARACTERS:
            raise InvalidInput(f"An idempotency key has 1 to {limits.LABEL_CHARACTERS} characters.")
        place = (caller.inside.id if caller.inside else "", key)
        mine = Receipt(_digest(encode([entry.command.name, values])))
        async with self._turns.setdefault(place, asyncio.Lock()):
            first = self._load(place)
            if first is None:
                return await self._first(place, mine, entry, caller, run)
            if not await _same_input(first, mine, caller):
                raise InvalidInput(
                    f"The idempotency key {one_line(key)!r} was used with different input.",
                    "Use a new key for new work.",
                    code="idempotency_conflict",
                )
        if first.then:
            return await go_on([*first.then, *["--json"] * caller.json])
        if (kept := first.result) is None:
            raise ZeroError(
                f"The first call with the key {one_line(key)!r} was cut off, so it may or may not "
                "have taken effect.",
                "Check, and use a new key to do it again.",
                code="outcome_unknown",
            )
        return Result(kept.data, kept.text, kept.exit_code, kept.warnings)

    async def _first(
        self,
        place: tuple[str, str],
        receipt: Receipt,
        entry: Entry,
        caller: Client,
        run: Callable[[], Awaitable[Result]],
    ) -> Result:
        def keep(result: Result, then: Sequence[str]) -> None:
            text = result.text() if callable(result.text) else result.text
            data = msgspec.Raw(encode(result.data))
            receipt.result = Kept(data, text, result.exit_code, result.warnings)
            receipt.folder, receipt.then = caller.folder_used, then
            self._save(place, receipt)

        caller.folder_used = ""
        caller.on_read = lambda typed, most, data: receipt.reads.append(
            (typed, most, _digest(data))
        )
        caller.on_keep = keep
        outside = entry.plugin is not None or entry.command.effect in (Effect.POST, Effect.RUN)
        if outside:
            self._save(place, receipt)
        try:
            result = await run()
        except ZeroError as error:
            if outside and not isinstance(error, PluginFault):  # a refusal did nothing
                with self._store.transaction():
                    self._store.execute("DELETE FROM receipts WHERE owner = ? AND key = ?", *place)
            raise
        if receipt.result is None:
            keep(result, ())
        return result

    def _load(self, place: tuple[str, str]) -> Receipt | None:
        query = "SELECT data FROM receipts WHERE owner = ? AND key = ?"
        row = self._store.execute(query, *place).fetchone()
        return msgspec.json.decode(row[0], type=Receipt) if row else None

    def _save(self, place: tuple[str, str], receipt: Receipt) -> None:
        now, data = self._clock.now(), encode(receipt).decode()
        with self._store.transaction():
            self._store.execute("DELETE FROM receipts WHERE at < ?", now - limits.KEY_DAYS * 86400)
            self._store.execute("REPLACE INTO receipts VALUES (?, ?, ?, ?)", *place, now, data)


async def _same_input(first: Receipt, mine: Receipt, caller: Client) -> bool:
    if first.call != mine.call or (first.folder and first.folder != str(caller.folder)):
        return False
    for typed, limit, digest in first.reads:
        try:
            if _digest(await caller.read(typed, limit)) != digest:
                return False
        except InvalidInput as error:
            if error.code == "too_long":  # a temporary file that has gone is no difference
                return False
    return True


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
