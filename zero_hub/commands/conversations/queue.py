"""Looking at and editing what waits in a task's mailbox."""

from typing import Annotated

from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    NotAllowed,
    Option,
    Result,
    columns,
    command,
    one_line,
)
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.parameter_markers import OptionAlias
from zero_hub.commands.options.content import ContentOptions
from zero_hub.commands.options.task_names import (
    TaskName,
    TaskOrThis,
    own_task,
    recipient,
    this_task,
)
from zero_hub.commands.tasks import interrupt_resume
from zero_hub.follows.events import Events
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import MESSAGE_PREFIX, Attachments, Fate, Message, MessageKind
from zero_hub.mailbox.text_checks import check_text
from zero_hub.operations.attachments import AttachmentBuilder
from zero_hub.operations.queue_editor import QueueEditor
from zero_hub.operations.send import MessageSender, Start
from zero_hub.plurals import counted
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks

_MOST_LISTED = 1000
_WRITTEN = (MessageKind.PERSON, MessageKind.LEAD, MessageKind.TASK)
_QUEUED = Argument(metavar="ID", help="From `zero queue list`.")
MessageId = Annotated[str, _QUEUED, OptionAlias("--queue")]
MessageIds = Annotated[list[str], _QUEUED, OptionAlias("--queue")]
Words = Annotated[str | None, Argument(help="The message.")]
Draft = Annotated[bool, Option("--draft", help="Keep it back until it is ready.")]
NoFlush = Annotated[
    bool, Option("--no-flush", help="Start no turn: it goes with the next, or on `queue flush`.")
]

resume_queue = command("queue resume", Effect.WRITE)(interrupt_resume.resume.handler)


@command("queue list", Effect.READ)
async def list_(
    caller: Caller, tasks: Tasks, mailbox: Mailbox, events: Events, task: TaskOrThis = None
) -> Result:
    """List what waits for a task's next turn, in the order that it will go."""
    found = await this_task(caller, tasks, task)
    waiting = mailbox.waiting(found.id, _MOST_LISTED + 1)
    more, waiting = len(waiting) > _MOST_LISTED, waiting[:_MOST_LISTED]
    stored = events.get(message.event for message in waiting if message.event)
    texts = [stored[m.event].event.text if m.event else m.text or m.title for m in waiting]
    pairs = list(zip(waiting, texts, strict=True))
    rows = [(m.name, m.kind, _queue_state(m), one_line(text[:400], 100)) for m, text in pairs]
    return Result(
        {"task": found.id, "queue": [_view(*pair) for pair in pairs], "more": more},
        columns([("ID", "FROM", "STATE", "TEXT"), *rows]) if rows else "Nothing is queued.",
        warnings=[f"These are the first {_MOST_LISTED:,}."] if more else [],
    )


@command("queue add", Effect.WRITE)
async def add(
    caller: BaseCaller,
    store: Store,
    sender: MessageSender,
    tasks: Tasks,
    attachments: AttachmentBuilder,
    contents: ContentOptions,
    task: TaskName,
    text: Words = None,
    draft: Draft = False,
    no_flush: NoFlush = False,
) -> Result:
    """Queue a message and print its id. Unlike `send`, this leaves an interrupted task held."""
    found = await recipient(caller, tasks, task)
    words = check_text(await contents.words(caller, text) or "")
    enclosed, warnings = await attachments.prepare(caller, contents.attachments, found)
    start = Start.DRAFT if draft else Start.ALONG if no_flush else Start.IN_TURN
    with store.transaction():
        found, me = tasks.find(found.id), own_task(caller, tasks)
        number = sender.send(found, words, me, enclosed, start, origin=caller.origin)
        name = f"{MESSAGE_PREFIX}{number}"
        data = {"task": found.id, "id": name, "message": name}
        return caller.keep(Result(data, name, warnings=warnings))


@command("queue update", Effect.WRITE)
async def update(
    caller: BaseCaller,
    store: Store,
    secrets: Secrets,
    mailbox: Mailbox,
    breaker: LoopBreaker,
    tasks: Tasks,
    queue: QueueEditor,
    attachments: AttachmentBuilder,
    contents: ContentOptions,
    task: TaskName,
    message: MessageId,
    text: Words = None,
    draft: Draft = False,
    ready: Annotated[bool, Option("--ready", help="Let a draft go.")] = False,
    no_flush: NoFlush = False,
) -> Result:
    """Change a queued message. Context options replace its context; the rest of it stays."""
    if draft and ready:
        raise InvalidInput("--draft and --ready conflict.", "Give one.")
    found = await recipient(caller, tasks, task)
    if _own(caller, queue, found, message).kind not in _WRITTEN:
        raise InvalidInput(
            f"{message} is not a message that someone wrote.", "It can be moved or deleted."
        )
    words = await contents.words(caller, text)
    if words is None and not (draft or ready or contents.attachments or no_flush):
        raise InvalidInput("Nothing to change.", "Give text, context, --draft or --ready.")
    words = words if words is None else secrets.redact(check_text(words))
    enclosed, warnings = await attachments.prepare(caller, contents.attachments, found)
    # It may have gone in the meantime.
    old = _sendable(caller, tasks, queue, breaker, found, message)
    with store.transaction():
        mailbox.revise(old, text=words or old.text, enclosed=enclosed or old.enclosed)
        if draft:
            mailbox.settle([old], Fate.DRAFT)
        elif ready:
            mailbox.release([old], 0)
        if no_flush:
            mailbox.revise(old, due=None)
        new = queue.find(found, message)
    return Result(_view(new, new.text), f"Updated {new.name}.", warnings=warnings)


@command("queue delete", Effect.WRITE)
async def delete(
    caller: BaseCaller,
    mailbox: Mailbox,
    tasks: Tasks,
    queue: QueueEditor,
    task: TaskName,
    ids: MessageIds,
) -> Result:
    """Take messages out of the queue. `zero why` can still print them."""
    found = await recipient(caller, tasks, task)
    chosen = [_own(caller, queue, found, each) for each in dict.fromkeys(ids)]
    mailbox.settle(chosen, Fate.DISCARDED)
    names = [message.name for message in chosen]
    return Result({"task": found.id, "deleted": names}, f"Deleted {', '.join(names)}.")


@command("queue reorder", Effect.WRITE)
async def reorder(
    caller: Caller,
    tasks: Tasks,
    mailbox: Mailbox,
    queue: QueueEditor,
    task: TaskName,
    ids: MessageIds,
) -> Result:
    """Put messages first, in the order given. The rest follow as they were."""
    found = await this_task(caller, tasks, task)
    if len(set(ids)) < len(ids):
        raise InvalidInput("A message is named twice.", "Name each once.")
    queue.put_first(found, [queue.find(found, each) for each in ids])
    order = [message.name for message in mailbox.waiting(found.id, _MOST_LISTED)]
    return Result({"task": found.id, "order": order}, " ".join(order))


@command("queue run-next", Effect.WRITE)
async def run_next(
    caller: Caller,
    store: Store,
    breaker: LoopBreaker,
    tasks: Tasks,
    queue: QueueEditor,
    task: TaskName,
    message: MessageId,
) -> Result:
    """Put a message first, even a draft, and flush the queue. A running turn is not cut."""
    found = await this_task(caller, tasks, task)
    chosen = queue.find(found, message)
    drafts = []
    if chosen.fate is Fate.DRAFT:
        drafts.append(_sendable(caller, tasks, queue, breaker, found, message))
    with store.transaction():
        queue.put_first(found, [chosen])
        return _flushed(found, queue.flush(found, drafts))


@command("queue flush", Effect.WRITE)
async def flush(caller: Caller, tasks: Tasks, queue: QueueEditor, task: TaskName) -> Result:
    """Deliver all but the drafts as soon as the task is free, even after an interrupt."""
    found = await this_task(caller, tasks, task)
    return _flushed(found, queue.flush(found))


def _own(caller: Caller, queue: QueueEditor, task: Task, typed: str) -> Message:
    """A task may not rewrite, drop or set off what others wrote."""
    message = queue.find(task, typed)
    if caller.inside and (message.peer != caller.inside.id or message.kind is MessageKind.REPORT):
        raise NotAllowed(f"This task did not write {message.name}.", "Only the person can do this.")
    return message


def _sendable(
    caller: Caller, tasks: Tasks, queue: QueueEditor, breaker: LoopBreaker, task: Task, typed: str
) -> Message:
    """Rewriting a message or letting a draft go is sending, and must not get round its checks."""
    message, me = _own(caller, queue, task, typed), own_task(caller, tasks)
    if me and breaker.tripped(task.id, me.id):
        raise NotAllowed(
            f"This task's messages to {task.id} were stopped as a possible loop.",
            "Your person has a card that lets them go on.",
        )
    if me and message.kind is MessageKind.LEAD and tasks[task.id].exceeds(me):
        raise NotAllowed(
            f"Task {task.id} has more permissions than this task now.", "Send a new message."
        )
    return message


def _flushed(task: Task, count: int) -> Result:
    when = "after `zero unpause`" if task.paused_at is not None else "in its next turn"
    text = f"{task.id} gets {counted(count, 'message')} {when}."
    return Result({"task": task.id, "flushed": count}, text if count else "Nothing is ready to go.")


def _queue_state(message: Message) -> str:
    return "draft" if message.fate is Fate.DRAFT else "waiting" if message.due is None else "ready"


def _view(message: Message, text: str) -> dict[str, object]:
    enclosed = message.enclosed or Attachments()
    return {
        "id": message.name,
        "kind": message.kind,
        "state": _queue_state(message),
        "at": message.at,
        "text": text,
        "images": enclosed.images,
        "files": enclosed.files,
    }
