"""`--idempotency-key`: a call that comes again gets the first one's result, and does nothing.

A command of the hub's that makes something calls `caller.keep` inside its transaction, so the
receipt and the effect commit together. One whose effect is outside the store is marked as begun
first. If it is cut off, a retry looks for a receipt in its plugin's database, and with none runs it
again only if it is `resumable`. Otherwise the retry says that its outcome is unknown.
"""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from weakref import WeakValueDictionary

import msgspec
from msgspec.structs import replace

from zero_hub import limits
from zero_hub.api import Effect, InvalidInput, Result, TryLater, ZeroError, one_line
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.catalog import CatalogEntry
from zero_hub.cli.output import encode
from zero_hub.clock import Clock
from zero_hub.daemon.calls import plugin_receipts
from zero_hub.host.plugin import Plugin, PluginFault
from zero_hub.store.database import Store

_LOOK_SECONDS = 10
_BY_OPTIONS = "options:"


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
    call_id: str = ""


class Receipts:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self._locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def once(
        self,
        key: str,
        entry: CatalogEntry,
        values: Mapping[str, object],
        caller: BaseCaller,
        run: Callable[[], Awaitable[Result]],
        go_on: Callable[[list[str]], Awaitable[Result]],
    ) -> Result:
        if not key.strip() or len(key) > limits.LABEL_CHARACTERS:
            raise InvalidInput(f"An idempotency key has 1 to {limits.LABEL_CHARACTERS} characters.")
        place = (caller.inside.id if caller.inside else "", key)
        mine = Receipt(_call_digest(entry.command.name, values), call_id=caller.call_id)
        async with self._locks.setdefault(place, asyncio.Lock()):
            first = self._load(place)
            if first is None:
                return await self._first(place, mine, entry, caller, run)
            if entry.plugin and first.result is None:
                first = await self._cut_off(place, first, entry.plugin)
            if not await _same_input(first, mine, caller):
                raise InvalidInput(
                    f"The idempotency key {one_line(key)!r} was used with different input.",
                    "Use a new key for new work.",
                    code="idempotency_conflict",
                )
            if first.result is None and first.call_id and entry.command.resumable:
                mine.call_id = caller.call_id = first.call_id
                return await self._first(place, mine, entry, caller, run, again=True)
        if first.then:
            return await go_on([*first.then, *(["--json"] if caller.json else [])])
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
        entry: CatalogEntry,
        caller: BaseCaller,
        run: Callable[[], Awaitable[Result]],
        *,
        again: bool = False,
    ) -> Result:
        def finished(result: Result, then: Sequence[str] = ()) -> Receipt:
            text = result.text() if callable(result.text) else result.text
            data = msgspec.Raw(encode(result.data))
            kept = Kept(data, text, result.exit_code, result.warnings)
            return replace(receipt, result=kept, folder=caller.folder_used, then=then)

        def keep(result: Result, then: Sequence[str]) -> None:
            nonlocal receipt
            receipt = finished(result, then)
            self._save(place, receipt)

        caller.folder_used = ""
        caller.on_read = lambda typed, most, data: receipt.reads.append(
            (typed, most, _digest(data))
        )
        caller.on_keep = keep
        caller.as_receipt = lambda result: encode(finished(result)).decode()
        outside = entry.plugin is not None or entry.command.effect in (Effect.POST, Effect.RUN)
        if outside and not again:
            self._save(place, receipt)
        try:
            result = await run()
        except ZeroError as error:
            if outside and not again and _did_nothing(error, entry.command.effect):
                with self._store.transaction():
                    self._store.execute("DELETE FROM receipts WHERE owner = ? AND key = ?", *place)
            raise
        if receipt.result is None:
            keep(result, ())
        return result

    async def _cut_off(self, place: tuple[str, str], begun: Receipt, plugin: Plugin) -> Receipt:
        """Looked for on the plugin's loop, so after whatever the first call was still doing."""
        found = await plugin.run(
            lambda: plugin_receipts.get(plugin.context.folder, begun.call_id), _LOOK_SECONDS
        )
        return msgspec.json.decode(found, type=Receipt) if found else self._load(place) or begun

    def _load(self, place: tuple[str, str]) -> Receipt | None:
        query = "SELECT data FROM receipts WHERE owner = ? AND key = ?"
        row = self._store.execute(query, *place).fetchone()
        return msgspec.json.decode(row[0], type=Receipt) if row else None

    def _save(self, place: tuple[str, str], receipt: Receipt) -> None:
        now, data = self._clock.now(), encode(receipt).decode()
        with self._store.transaction():
            self._store.execute("DELETE FROM receipts WHERE at < ?", now - limits.KEY_DAYS * 86400)
            self._store.execute("REPLACE INTO receipts VALUES (?, ?, ?, ?)", *place, now, data)


def _did_nothing(error: ZeroError, effect: Effect) -> bool:
    """A refusal did nothing, but a post that got no answer may have arrived."""
    unanswered = effect is Effect.POST and isinstance(error, TryLater) and error.after is None
    return not (unanswered or isinstance(error, PluginFault))


async def _same_input(first: Receipt, mine: Receipt, caller: BaseCaller) -> bool:
    # A digest from 0.1.0 covered names in its code, so there the key alone has to do.
    other_call = first.call.startswith(_BY_OPTIONS) and first.call != mine.call
    if other_call or (first.folder and first.folder != str(caller.folder)):
        return False
    for typed, limit, digest in first.reads:
        try:
            if _digest(await caller.read(typed, limit)) != digest:
                return False
        except InvalidInput as error:
            if error.code == "too_long":  # a temporary file that has gone is no difference
                return False
    return True


def _call_digest(name: str, values: Mapping[str, object]) -> str:
    """Options that were left out are no part of it, so that a release can add some."""
    flat: dict[str, object] = {}
    for key, value in values.items():
        flat |= (
            asdict(value) if is_dataclass(value) and not isinstance(value, type) else {key: value}
        )
    given = [(k, v) for k, v in flat.items() if v is not None and v is not False and v != ()]
    return _BY_OPTIONS + _digest(encode([name, sorted(given, key=lambda pair: pair[0])]))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
