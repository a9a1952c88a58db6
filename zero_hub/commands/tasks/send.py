"""Sending a task a message."""

from collections.abc import Sequence
from typing import Annotated

from zero_hub.agents.providers import Providers
from zero_hub.api import (
    Argument,
    Effect,
    NotAllowed,
    NotFound,
    Result,
    command,
    one_line,
)
from zero_hub.asks.inbox import Inbox
from zero_hub.budgets.caps import Budgets
from zero_hub.cli.caller import BaseCaller
from zero_hub.commands.options.content import SELDOM_NEEDED, ContentOptions
from zero_hub.commands.options.permissions import PermissionOptions
from zero_hub.commands.options.task_names import (
    TaskName,
    own_task,
    recipient,
)
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.ask_answers import outside_mailbox
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import MESSAGE_PREFIX, Fate, MessageKind
from zero_hub.mailbox.text_checks import check_text
from zero_hub.operations.attachments import AttachmentBuilder
from zero_hub.operations.send import MessageSender
from zero_hub.operations.task_factory import fit_permission
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks

Text = Annotated[str, Argument()]


@command("send", Effect.WRITE, tool=True, tool_omits=(*SELDOM_NEEDED, "--permissions"))
async def send(
    caller: BaseCaller,
    store: Store,
    mailbox: Mailbox,
    tasks: Tasks,
    sender: MessageSender,
    activity: Activity,
    budgets: Budgets,
    attachments: AttachmentBuilder,
    providers: Providers,
    contents: ContentOptions,
    permission_options: PermissionOptions,
    task: TaskName,
    text: Annotated[str | None, Argument(help="The message.")] = None,
) -> Result:
    """Send a task a message. If it is in a turn, the message waits for the turn's end."""
    found, me = await recipient(caller, tasks, task), own_task(caller, tasks)
    if level := permission_options.level():
        await caller.task(found.id)
        fit_permission(providers.get(found.provider), level, me)
    words = check_text(await contents.words(caller, text) or "")
    enclosed, warnings = await attachments.prepare(caller, contents.attachments, found)
    with store.transaction():
        found = tasks.find(found.id)
        found = tasks.update(found.id, permission=level or found.permission)
        message = sender.send(found, words, me, enclosed, origin=caller.origin)
        return caller.keep(_receipt(tasks[found.id], message, activity, mailbox, budgets, warnings))


@command("notify", Effect.WRITE)
async def notify(
    caller: BaseCaller,
    store: Store,
    mailbox: Mailbox,
    tasks: Tasks,
    sender: MessageSender,
    activity: Activity,
    budgets: Budgets,
    task: TaskName,
    text: Text,
) -> Result:
    """Give a task a script's message. A burst of them is one wake-up."""
    found = await recipient(caller, tasks, task)
    with store.transaction():
        message = sender.notify(found, text, own_task(caller, tasks))
        return caller.keep(_receipt(tasks[found.id], message, activity, mailbox, budgets))


@command("say", Effect.WRITE)
async def say(
    caller: BaseCaller,
    store: Store,
    tasks: Tasks,
    sender: MessageSender,
    activity: Activity,
    budgets: Budgets,
    mailbox: Mailbox,
    inbox: Inbox,
    secrets: Secrets,
    agent: Annotated[str, Argument(help="A task, or the name that an outside agent asks under.")],
    text: Text,
) -> Result:
    """Send your message to an agent. One outside Zero gets them with its next `zero` call."""
    try:
        found = await recipient(caller, tasks, agent)
    except NotFound:
        if not inbox.has_asked(agent):
            raise NotFound(
                f"There is no task {one_line(agent, 60)!r}, and no agent has asked by that name.",
                "`zero tasks` and `zero list --all` show them.",
            ) from None
        if caller.inside:
            raise NotAllowed("Only the person can write to an agent outside Zero.") from None
        words = secrets.redact(check_text(text))
        with store.transaction():
            message = mailbox.put(
                outside_mailbox(agent), MessageKind.PERSON, words, title="From your person"
            )
            data = {"agent": agent, "message": f"{MESSAGE_PREFIX}{message}", "queued": True}
            said = f"Queued for {agent}, which gets it with its next `zero` call."
            return caller.keep(Result(data, said))
    with store.transaction():
        message = sender.send(found, text, own_task(caller, tasks))
        return caller.keep(_receipt(tasks[found.id], message, activity, mailbox, budgets))


def _receipt(
    task: Task,
    message: int,
    activity: Activity,
    mailbox: Mailbox,
    budgets: Budgets,
    warnings: Sequence[str] = (),
) -> Result:
    why = ""
    if (sent := mailbox.get(message)) and sent.fate is Fate.STOPPED:
        why = "the breaker has stopped your messages to it, until the person lets them go on"
    elif task.paused_at is not None:
        why = "it is paused, until `zero unpause`"
    elif hold := budgets.hold(task):
        why = hold.reason[0].lower() + hold.reason[1:].removesuffix(".")
    elif task.failure and task.failure.retry_at and not task.interrupted:
        why = "its last turn failed, and this goes with the next try"
    elif task.interrupted or task.failure_holds_mail:
        why = f"it {'failed' if task.failure else 'was interrupted'}; `zero resume` lets it go on"
    elif activity.talking(task.id):
        why = f"it is in a turn, which `zero interrupt {task.id}` would end"
    return Result(
        {"task": task.id, "message": f"{MESSAGE_PREFIX}{message}", "queued": bool(why)},
        f"Queued for {task.id}: {why}." if why else f"Sent to {task.id}.",
        warnings=warnings,
    )
