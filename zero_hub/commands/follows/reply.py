"""`zero reply`: answers an event where it came from."""

from typing import Annotated

from zero_hub import limits
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    Option,
    Result,
    SessionOption,
    command,
)
from zero_hub.commands.options.task_names import OutsideAgent, outside_agent, own_task
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.ask_answers import outside_mailbox
from zero_hub.mailbox.rights import Rights, checks_rights
from zero_hub.mailbox.text_checks import check_text
from zero_hub.operations.reply import Replier
from zero_hub.tasks.repository import Tasks

EventId = Annotated[
    str, Argument(metavar="EVENT", help="An event's id, such as e_12, or a comment's link.")
]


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
    """Reply to a comment or message where it was posted. Its own reply does not wake a task."""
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
