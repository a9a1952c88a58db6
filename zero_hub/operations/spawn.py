"""Starts a task, for a command or for the hub itself."""

import contextlib
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from zero_hub.agents.launches import LaunchBuilder
from zero_hub.api import Effect, shorten
from zero_hub.api.agents import Tool
from zero_hub.follows.manager import FollowManager, OpenedTopic
from zero_hub.follows.model import Filters
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Attachments, MessageKind
from zero_hub.mailbox.rights import Rights
from zero_hub.mailbox.sender import MessageSender, check_text
from zero_hub.operations.placement import Placement, Placer
from zero_hub.operations.task_factory import SpawnRequest, TaskFactory
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks

Attach = Callable[[Task], Awaitable[tuple[Attachments | None, list[str]]]]
"""Gives what goes with a new task's first message, and warnings."""


@dataclass
class PreparedTask:
    """A task that is ready to be stored."""

    task: Task
    warnings: list[str]
    storing: contextlib.AbstractContextManager[None]
    """The transaction that stores it with its first message, for the caller to add to."""


@dataclass
class Spawner:
    store: Store
    tasks: Tasks
    launches: LaunchBuilder
    factory: TaskFactory
    sender: MessageSender
    placer: Placer
    rights: Rights
    mailbox: Mailbox
    follow_manager: FollowManager

    async def check_sandbox(self, starter: Task | None, task: Task, *, confined: bool) -> None:
        """A task needs the right to run programs to start one outside its own sandbox."""
        if starter and self.factory.leaves_sandbox(starter, task):
            what = f"A task with {task.provider} in {task.folder}, outside this task's sandbox"
            await self.rights.check(starter, Effect.RUN, what, confined)

    def follow(self, task: Task, topics: Sequence[OpenedTopic], *, wake: bool) -> None:
        """Have a task that is being stored follow these, and tell it how each stands."""
        for opened in topics:
            self.mailbox.put(
                task.id,
                MessageKind.NOTICE,
                opened.topic.state,
                title="It is over, so you do not follow it" if opened.over else "You follow this",
                peer=opened.topic.id,
                delay=0 if wake else None,
            )
            self.follow_manager.add(task.id, opened, Filters(), wake=wake)

    @contextlib.asynccontextmanager
    async def start(
        self,
        request: SpawnRequest,
        wanted: Placement,
        words: str | None,
        attach: Attach | None = None,
    ) -> AsyncIterator[PreparedTask]:
        """Unless the block stores the task, its worktree and its files go again."""
        if words is not None or attach:
            words = check_text((words or "").strip(), what="task")
        if lead := request.lead:
            verdict = lead.profile.on(Tool.TASK, request.profile or "")
            await self.rights.use(lead, verdict, "start a worker", shorten(words or "", 2000))
        warnings: list[str] = []
        draft = await self.factory.draft(request, warnings)
        async with contextlib.AsyncExitStack() as stack:
            stack.callback(self.factory.discard, draft)
            await self.check_sandbox(request.lead, draft, confined=request.confined)
            spot = await stack.enter_async_context(self.placer.enter(wanted))
            task = msgspec.structs.replace(draft, folder=str(spot.folder))
            try:
                enclosed, more = await attach(task) if attach else (None, [])
                if not words:
                    more.append(f'It has no message yet. Give it one: `zero send {task.id} "…"`.')

                @contextlib.contextmanager
                def storing() -> Iterator[None]:
                    with self.store.transaction():
                        self.factory.add(task)
                        if words:
                            self.sender.send(
                                task, words, request.lead, enclosed, origin=request.origin
                            )
                        yield

                yield PreparedTask(task, [*warnings, *spot.warnings, *more], storing())
            finally:
                if task.id not in self.tasks:
                    shutil.rmtree(self.launches.scratch(task.id), ignore_errors=True)
