"""`zero release`: lets go of what the hub has kept from an agent."""

from typing import Annotated

from zero_hub.api import (
    Argument,
    InvalidInput,
    Result,
    command,
)
from zero_hub.api.agents import Answer, AskKind, AskState
from zero_hub.asks.inbox import ASK_PREFIX, Inbox
from zero_hub.follows.events import Events
from zero_hub.follows.held_release import HeldText
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import (
    MESSAGE_PREFIX,
    Fate,
    parse_id,
)
from zero_hub.operations.asks import AskOperations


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
    """Deliver a stranger's text that is held, or what the loop breaker stopped."""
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
