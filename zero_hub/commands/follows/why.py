"""`zero why`: what became of an event or a message."""

from typing import Annotated

from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    NotFound,
    Option,
    Result,
    columns,
    command,
    format_duration,
    one_line,
)
from zero_hub.clock import Clock
from zero_hub.follows.events import Events, StoredEvent
from zero_hub.follows.model import RULE_PREFIX
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import (
    DELIVERY_PREFIX,
    EVENT_PREFIX,
    MESSAGE_PREFIX,
    Fate,
    Message,
    parse_id,
)
from zero_hub.rules.registry import RuleRegistry
from zero_hub.turns.digest import render
from zero_hub.turns.prompt_builder import PromptBuilder, event_item

_FATES = {
    Fate.QUEUED: "queued for the next turn",
    Fate.DRAFT: "a draft, which `zero queue update --ready` lets go",
    Fate.FROZEN: "in the turn that is running",
    Fate.DELIVERED: "delivered",
    Fate.HELD: "held: not from a trusted author, and `zero release` passes it on",
    Fate.STOPPED: "kept behind the breaker, which `zero release` lifts",
    Fate.REPLACED: "not delivered: something newer made it out of date",
    Fate.OWN: "not delivered: the task itself caused it",
    Fate.FILTERED: "not delivered: it did not match --mine or --about",
    Fate.REPEATED: "not delivered: the task has it from another of its follows",
    Fate.DISCARDED: "not delivered: it was discarded",
    Fate.SEEN: "not delivered: a command had already shown it",
    Fate.PENDING: "waits for its turn: `zero rule list` says why",
    Fate.STARTED: "started {title}",
    Fate.PASSED_ON: "started nothing: it went to {title}, which has its item",
    Fate.SKIPPED: "started nothing: {title}",
}
_READABLE = (Fate.QUEUED, Fate.FROZEN, Fate.DELIVERED, Fate.OWN)
_HIDDEN = "A stranger's text, which the person has not released."


@command("why", Effect.READ, tool=True)
async def why(
    caller: Caller,
    clock: Clock,
    mailbox: Mailbox,
    events: Events,
    prompts: PromptBuilder,
    rules: RuleRegistry,
    what: Annotated[
        str | None,
        Argument(
            metavar="ID",
            help="A task, event, message, delivery or rule:NAME. Default: this task, or all.",
        ),
    ] = None,
    limit: Annotated[int, Option(min=1, max=100_000, help="How many messages to list.")] = 30,
) -> Result:
    """Show what became of a task's messages and events, or print one in full."""
    typed = (what or "").strip()
    if parse_id(typed, EVENT_PREFIX):
        stored = events.find(typed)
        fates = mailbox.of_event(stored.id)
        if not _may_read(caller, stored, fates):
            return _in_full(stored.name, _HIDDEN, fates)
        return _in_full(stored.name, render([event_item(stored)], None)[0], fates)
    if key := parse_id(typed, MESSAGE_PREFIX):
        if not (one := mailbox.get(key)) or one.event:
            raise NotFound(f"There is no message {typed}.")
        return _in_full(typed, render(prompts.items([one]), None)[0], [one])
    if typed.startswith(DELIVERY_PREFIX) and (found := mailbox.in_delivery(typed)):
        return _in_full(typed, render(prompts.items(found), None)[0], found[:1])
    task = typed if typed.startswith(RULE_PREFIX) else None
    if task:
        rules.find(task.removeprefix(RULE_PREFIX))
    elif typed or caller.inside:
        task = (await caller.task(typed or None)).id
    found = mailbox.newest(task, limit)
    known = events.get(message.event for message in found if message.event)
    rows = []
    for message in reversed(found):
        text = message.title or message.text[:200]
        if message.event:
            readable = _may_read(caller, known[message.event], [message])
            text = known[message.event].event.text if readable else _HIDDEN
        note = f" ({message.title})" if message.event and message.title else ""
        rows.append((message, one_line(text, 100) + note))
    table = [
        (m.name, f"{format_duration(clock.now() - m.at)} ago", m.task, m.kind, m.fate, text)
        for m, text in rows
    ]
    data = [{"id": m.name, "topic": m.peer, "text": t, **_fate(m)} for m, t in rows]
    head = ("ID", "WHEN", "TASK", "KIND", "FATE", "WHAT")
    return Result({"messages": data}, columns([head, *table]) if rows else "Nothing yet.")


def _may_read(caller: Caller, stored: StoredEvent, fates: list[Message]) -> bool:
    person = not caller.name
    return stored.event.trusted or person or any(message.fate in _READABLE for message in fates)


def _explained(message: Message) -> str:
    return _FATES[message.fate].format(title=message.title)


def _fate(message: Message) -> dict[str, object]:
    return {
        "why": _explained(message),
        "task": message.task,
        "kind": message.kind,
        "fate": message.fate,
        "at": message.at,
        "delivery": message.delivery,
    }


def _in_full(name: str, text: str, fates: list[Message]) -> Result:
    lines = [
        f"{m.task}: {_explained(m)}" + (f" ({m.delivery})" if m.delivery else "") for m in fates
    ]
    ends = "\n".join(lines) or "It was there before anyone followed."
    return Result({"id": name, "text": text, "fates": list(map(_fate, fates))}, f"{text}\n\n{ends}")
