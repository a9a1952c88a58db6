"""What `zero spawn` and `zero fork` share."""

import contextlib
import shutil
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import msgspec

from zero_hub.agents.launches import LaunchBuilder
from zero_hub.api import Caller, Effect, Option, shorten
from zero_hub.api.agents import Tool
from zero_hub.cli.parameter_markers import OptionGroup
from zero_hub.mailbox.rights import Rights
from zero_hub.mailbox.sender import MessageSender, check_words
from zero_hub.operations.attachments import AttachmentBuilder, ContentOptions
from zero_hub.operations.placement import Placement, Placer
from zero_hub.operations.task_factory import SpawnRequest, TaskFactory
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks


@dataclass(frozen=True)
class AgentOptions(OptionGroup):
    profile: Annotated[
        str | None, Option(metavar="NAME", help="One of `zero agent list`, such as planner.")
    ] = None
    provider: Annotated[
        str | None, Option(metavar="NAME", help="claude, codex, opencode or one of your own.")
    ] = None
    model: Annotated[str | None, Option(help="The model, as the provider names it.")] = None
    effort: Annotated[str | None, Option(help="The reasoning effort, such as low or high.")] = None
    label: Annotated[str | None, Option(help="The task's name.")] = None

    def applied(self, request: SpawnRequest) -> SpawnRequest:
        return replace(request, **{k: v for k, v in vars(self).items() if v is not None})


@dataclass
class Ready:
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
    spawning: TaskFactory
    sending: MessageSender
    placing: Placer
    enclosing: AttachmentBuilder
    rights: Rights

    async def check_sandbox(self, caller: Caller, task: Task) -> None:
        me = caller.inside and self.tasks[caller.inside.id]
        if me and self.spawning.leaves_sandbox(me, task):
            what = f"A task with {task.provider} in {task.folder}, outside this task's sandbox"
            await caller.require(Effect.RUN, what)

    @contextlib.asynccontextmanager
    async def start(
        self,
        caller: Caller,
        request: SpawnRequest,
        wanted: Placement,
        words: str | None,
        contents: ContentOptions,
    ) -> AsyncIterator[Ready]:
        """Unless the block stores the task, its worktree and its files go again."""
        if words is not None or contents.count:
            words = check_words((words or "").strip(), what="task")
        if lead := request.lead:
            verdict = lead.profile.on(Tool.TASK, request.profile or "")
            await self.rights.use(lead, verdict, "start a worker", shorten(words or "", 2000))
        warnings: list[str] = []
        draft = await self.spawning.draft(request, warnings)
        await self.check_sandbox(caller, draft)
        async with self.placing.enter(wanted) as spot:
            task = msgspec.structs.replace(draft, folder=str(spot.folder))
            try:
                enclosed, more = await self.enclosing.prepare(caller, task, contents)
                if not words:
                    more.append(f'It has no message yet. Give it one: `zero send {task.id} "…"`.')

                @contextlib.contextmanager
                def storing() -> Iterator[None]:
                    with self.store.transaction():
                        self.spawning.add(task)
                        if words:
                            self.sending.send(
                                task, words, request.lead, enclosed, origin=request.origin
                            )
                        yield

                yield Ready(task, [*warnings, *spot.warnings, *more], storing())
            finally:
                if task.id not in self.tasks:
                    shutil.rmtree(self.launches.scratch(task.id), ignore_errors=True)
