"""Which hub of a pool has each item of a rule."""

import contextlib
import hashlib
import os

import msgspec
from nats.js import errors
from nats.js.kv import KeyValue

from zero_hub.api import Context, InvalidInput, ItemProgress, TryLater
from zero_nats.connection import connected
from zero_nats.jobs import SILENT_SECONDS
from zero_nats.settings import is_name


class ItemClaim(msgspec.Struct, frozen=True):
    hub: str
    """Two hubs may have one computer's name."""
    computer: str
    heard_at: float = 0
    finished: bool = False


async def other_holder(
    ctx: Context, pool: str, item: str, *, take: bool, instead_of: str = ""
) -> str | None:
    if not is_name(pool):
        raise InvalidInput(
            f"{pool!r} is no pool's name.", "Use up to 40 letters, digits and dashes."
        )
    key, hub = _key(pool, item), _hub_id(ctx)
    async with connected(ctx) as server:
        bucket = await server.items()
        claim, revision = await _read(bucket, key)
        if take and (claim is None or claim.computer == instead_of):
            try:
                mine = msgspec.json.encode(ItemClaim(hub, server.computer, ctx.now()))
                await bucket.update(key, mine, revision)
                return None
            except errors.KeyWrongLastSequenceError:
                claim, _ = await _read(bucket, key)
    if claim is None and take:
        raise TryLater("The NATS cluster has not settled who has an item.")
    return claim.computer if claim and claim.hub != hub else None


async def report(ctx: Context, pool: str, item: str, *, finished: bool) -> None:
    async with connected(ctx) as server:
        bucket, key = await server.items(), _key(pool, item)
        claim, revision = await _read(bucket, key)
        if claim and claim.hub == _hub_id(ctx):
            now = msgspec.structs.replace(claim, heard_at=ctx.now(), finished=finished)
            with contextlib.suppress(errors.KeyWrongLastSequenceError):  # Another has taken it.
                await bucket.update(key, msgspec.json.encode(now), revision)


async def progress(ctx: Context, pool: str, item: str) -> ItemProgress:
    async with connected(ctx) as server:
        claim, _ = await _read(await server.items(), _key(pool, item))
    if claim and claim.finished:
        return "finished"
    return "working" if claim and ctx.now() - claim.heard_at <= SILENT_SECONDS else "silent"


def _key(pool: str, item: str) -> str:
    return f"{pool}.{hashlib.sha256(item.encode()).hexdigest()}"


async def _read(bucket: KeyValue, key: str) -> tuple[ItemClaim | None, int]:
    """Also gives its revision, so that of two hubs which write over it only one does."""
    try:
        entry = await bucket.get(key)
    except errors.KeyNotFoundError as missing:  # one that was deleted by hand has a revision
        return None, missing.entry.revision if missing.entry else 0
    return msgspec.json.decode(entry.value or b"", type=ItemClaim), entry.revision or 0


def _hub_id(ctx: Context) -> str:
    path, draft = ctx.folder / "hub-id", ctx.folder / "hub-id.new"
    if not path.exists():
        with draft.open("w") as file:
            file.write(os.urandom(16).hex())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return path.read_text()
