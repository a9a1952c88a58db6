"""Which hub of a pool has each item of a rule."""

import hashlib
import os

import msgspec
from nats.js import errors
from nats.js.kv import KeyValue

from zero_hub.api import Context, InvalidInput, TryLater
from zero_nats.connection import connected
from zero_nats.settings import is_name


class ItemClaim(msgspec.Struct, frozen=True):
    hub: str
    """Two hubs may have one computer's name."""
    computer: str


async def other_holder(
    ctx: Context, pool: str, item: str, *, take: bool, instead_of: str = ""
) -> str | None:
    if not is_name(pool):
        raise InvalidInput(
            f"{pool!r} is no pool's name.", "Use up to 40 letters, digits and dashes."
        )
    key, hub = f"{pool}.{hashlib.sha256(item.encode()).hexdigest()}", _hub_id(ctx)
    async with connected(ctx) as server:
        bucket = await server.items()
        claim, revision = await _read(bucket, key)
        if take and (claim is None or claim.computer == instead_of):
            try:
                mine = msgspec.json.encode(ItemClaim(hub, server.computer))
                await bucket.update(key, mine, revision)
                return None
            except errors.KeyWrongLastSequenceError:
                claim, _ = await _read(bucket, key)
    if claim is None and take:
        raise TryLater("The NATS cluster has not settled who has an item.")
    return claim.computer if claim and claim.hub != hub else None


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
