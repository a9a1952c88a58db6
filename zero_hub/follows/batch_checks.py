"""Checks what a source returned, and makes its text safe to store."""

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import get_args

import msgspec

from zero_hub import limits
from zero_hub.api import Batch, Context, Event, Item, PullStatus, Source, one_line, plain, shorten
from zero_hub.api.sources import Cause


async def read(
    source: Source, topic: str, cursor: str | None, ctx: Context, redact: Callable[[str], str]
) -> Batch:
    """Poll a topic. This runs on the plugin's loop, to keep the work off the hub's loop."""
    if inspect.iscoroutinefunction(source.poll):
        batch = await source.poll(topic, cursor, ctx)
    else:
        batch = await asyncio.to_thread(source.poll, topic, cursor, ctx)
    if not isinstance(batch, Batch):
        raise TypeError(f"poll returned {type(batch).__name__}, not a Batch")
    if not isinstance(batch.cursor, str | None):
        raise TypeError(f"a cursor must be text, not {type(batch.cursor).__name__}")
    if len(batch.events) > limits.EVENTS_IN_A_BATCH:
        raise ValueError(
            f"poll returned {len(batch.events):,} events, and the limit for one batch is "
            f"{limits.EVENTS_IN_A_BATCH:,}"
        )
    return replace(
        batch,
        events=[_cleaned(event, redact) for event in batch.events],
        open_events=[_cleaned(e, redact) for e in batch.open_events[: limits.EVENTS_IN_A_BATCH]],
        matching=[_cleaned(e, redact) for e in batch.matching[: limits.EVENTS_IN_A_BATCH]],
        linger=max(0.0, float(batch.linger)),
        trust_scope=batch.trust_scope and one_line(batch.trust_scope, 300),
        state=batch.state and shorten(plain(redact(batch.state)), limits.EVENT_BODY_CHARACTERS),
        names=batch.names and tuple(map(str, batch.names)),
        aliases=batch.aliases and tuple(map(str, batch.aliases)),
        withdraw=tuple(map(str, batch.withdraw)),
        hurry=tuple(map(str, batch.hurry)),
        wait=None if batch.wait is None else max(0.0, float(batch.wait)),
        next_read=None if batch.next_read is None else max(0.0, float(batch.next_read)),
        gap=one_line(redact(batch.gap), 600),
        detail=one_line(redact(batch.detail)),
        pull=None if batch.pull is None else _cleaned_pull(batch.pull, redact),
    )


def _cleaned_pull(pull: PullStatus, redact: Callable[[str], str]) -> PullStatus:
    """A field of the wrong type is refused here, since it would not load again once stored."""

    def cleaned(value: object) -> object:
        if isinstance(value, dict):
            return {name: cleaned(each) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return [cleaned(each) for each in value]
        return one_line(redact(plain(value)), 500) if isinstance(value, str) else value

    if not isinstance(pull, PullStatus):
        raise TypeError(f"a batch's pull must be a PullStatus, not {type(pull).__name__}")
    try:
        pull = msgspec.convert(cleaned(msgspec.to_builtins(pull)), PullStatus)
    except msgspec.ValidationError as error:
        raise TypeError(f"a batch's pull is not valid: {error}") from None
    if pull.ready and (pull.blockers or pull.state != "open"):
        raise ValueError("a batch's pull is ready, so it must be open and have no blockers")
    return pull


def _cleaned(event: Event, redact: Callable[[str], str]) -> Event:
    if not isinstance(event, Event):
        raise TypeError(f"a batch held {type(event).__name__}, not an Event")
    if not isinstance(event.key, str) or not event.key:
        raise TypeError("an event's key must be text that is not empty")
    if event.cause not in get_args(Cause):
        raise ValueError(f"an event's cause must be one of {get_args(Cause)}, not {event.cause!r}")
    text, body = redact(plain(event.text)).strip(), redact(plain(event.body)).rstrip()
    line = one_line(text, 300)
    if "\n" in text or len(text) > 300:
        line, body = one_line(text.partition("\n")[0], 300), f"{text}\n{body}".rstrip()
    return Event(
        event.key,
        line,
        shorten(body, limits.EVENT_BODY_CHARACTERS),
        event.author and one_line(event.author, 80),
        event.url and one_line(redact(event.url), 500),
        bool(event.trusted),
        str(event.subject),
        max(0.0, float(event.patience)),
        bool(event.maybe_own),
        str(event.ref),
        str(event.shared),
        int(event.priority),
        bool(event.keep_whole),
        event.cause,
        None if event.item is None else _cleaned_item(event.item, redact),
    )


def _cleaned_item(item: Item, redact: Callable[[str], str]) -> Item:
    if not isinstance(item, Item):
        raise TypeError(f"an event's item must be an Item, not {type(item).__name__}")
    if not isinstance(item.id, str) or not item.id:
        raise TypeError("an item's id must be text that is not empty")
    if not isinstance(item.cursor, str | None):
        raise TypeError(f"a cursor must be text, not {type(item.cursor).__name__}")
    if item.is_pull and not item.topic:
        raise ValueError("an item that is a pull request must have a topic")
    return Item(
        item.id,
        one_line(redact(plain(item.title)), 300),
        shorten(redact(plain(item.text)).rstrip(), limits.EVENT_BODY_CHARACTERS),
        one_line(redact(item.url), 500),
        str(item.topic),
        item.cursor,
        one_line(item.author, 80),
        bool(item.trusted),
        bool(item.vouched),
        bool(item.is_pull),
        bool(item.matches),
    )
