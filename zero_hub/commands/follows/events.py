"""What became of an event, and acting on one."""

from typing import Annotated

from zero_hub import limits
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    NotFound,
    Option,
    Result,
    SessionOption,
    columns,
    command,
    format_duration,
    one_line,
)
from zero_hub.api.agents import Answer, AskKind, AskState
from zero_hub.asks.inbox import ASK_PREFIX, Inbox
from zero_hub.clock import Clock
from zero_hub.commands.options.task_names import OutsideAgent, outside_agent, own_task
from zero_hub.follows.events import Events, StoredEvent
from zero_hub.follows.held_text import HeldText
from zero_hub.follows.model import RULE_PREFIX
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.ask_answers import outside_mailbox
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import (
    DELIVERY_PREFIX,
    EVENT_PREFIX,
    MESSAGE_PREFIX,
    Fate,
    Message,
    parse_id,
)
from zero_hub.mailbox.rights import Rights, checks_rights
from zero_hub.mailbox.text_checks import check_text
from zero_hub.operations.asks import AskOperations
from zero_hub.operations.reply import Replier
from zero_hub.rules.registry import RuleRegistry
from zero_hub.tasks.repository import Tasks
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
EventId = Annotated[
    str, Argument(metavar="EVENT", help="An event's id, such as e_12, or a comment's link.")
]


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


@command("release")
def release(
    events: Events,
    held: HeldText,
    inbox: Inbox,
    asks: AskOperations,
    mailbox: Mailbox,
    breaker: LoopBreaker,
    event: Annotated[
        str, Argument(metavar="ID", help="An event or message, or the card about it.")
    ],
) -> Result:
    """Pass held text on to the agents, or lift the breaker that stopped it."""
    if event.startswith(ASK_PREFIX):
        ask = inbox.get(event)
        if ask.card.kind not in (AskKind.HELD, AskKind.BREAKER):
            raise InvalidInput(f"Ask {ask.id} holds nothing back.", "Use `zero answer`.")
        if ask.card.kind is AskKind.BREAKER:
            breaker.agree(ask)
        else:
            asks.close(ask.id, Answer(AskState.ANSWERED))
    elif key := parse_id(event, MESSAGE_PREFIX):
        stopped = mailbox.get(key)
        if not stopped or stopped.fate is not Fate.STOPPED:
            raise InvalidInput(f"Message {event} is not held.", f"See `zero why {event}`.")
        breaker.lift(stopped.task, stopped.peer)
    else:
        held.release(events.find(event))
    return Result({"id": event, "released": True}, f"Released {event}.")


@checks_rights
@command("reply", Effect.POST, tool=True, tool_omits=["--agent"])
async def reply(
    caller: Caller,
    secrets: Secrets,
    replier: Replier,
    rights: Rights,
    tasks: Tasks,
    event: EventId,
    text: Annotated[str, Argument()],
    resolve: Annotated[bool, Option("--resolve", help="Also mark its thread as resolved.")] = False,
    agent: OutsideAgent = "",
    session: SessionOption = None,
) -> Result:
    """Answer an event where it came from. The reply does not wake the task that made it."""
    if text.strip() or not resolve:
        check_text(text, limits.EVENT_BODY_CHARACTERS, "reply")
    if secrets.redact(text) != text:
        raise InvalidInput("The reply has a token, key or password in it.", "Leave that out.")
    outsider = outside_agent(caller, agent, session)
    me = await caller.task(session) if session else caller.inside
    task = me.id if me else None
    if asker := own_task(caller, tasks):
        await rights.refuse_denied_post(asker)
    stored = await replier.find(event, task)
    if asker:
        await rights.reply(asker, stored.event, text, resolve=resolve)
    author = outside_mailbox(outsider) if outsider else task
    posted = await replier.reply(stored, text, author, resolve=resolve)
    name = stored.name if stored.id else None
    said = " ".join(filter(None, ["Replied.", posted.note, posted.url]))
    return Result({"id": name, "url": posted.url, "note": posted.note}, said)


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
