"""Starts a task, for a command or for the hub itself."""

import contextlib
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec

from zero_hub import limits
from zero_hub.agents.launches import LaunchBuilder
from zero_hub.agents.worktree_setup import WorktreeSetup
from zero_hub.api import Effect, one_line, plain, shorten
from zero_hub.api.agents import Tool
from zero_hub.follows.manager import FollowManager, OpenedTopic
from zero_hub.follows.model import Filters
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Attachments, MessageKind, Quote
from zero_hub.mailbox.rights import Rights
from zero_hub.mailbox.text_checks import check_text
from zero_hub.operations.placement import Placement, Placer
from zero_hub.operations.send import MessageSender
from zero_hub.operations.task_factory import SpawnRequest, TaskFactory
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks

Attach = Callable[[Task], Awaitable[tuple[Attachments | None, list[str]]]]
"""Gives what goes with a new task's first message, and warnings."""
_TAKE_OVER = (
    "Take over the pull request {url}: answer what is open on it, fix what fails, and push. "
    "If nothing is open, wait for news."
)


@dataclass
class PreparedTask:
    """A task that is ready to be stored."""

    task: Task
    warnings: list[str]
    """There may be more once it is stored."""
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
    setup: WorktreeSetup

    async def check_sandbox(self, starter: Task | None, task: Task, *, confined: bool) -> None:
        """A task needs the right to run programs to start one outside its own sandbox."""
        if starter and self.factory.leaves_sandbox(starter, task):
            what = f"A task with {task.provider} in {task.folder}, outside this task's sandbox"
            await self.rights.check(starter, Effect.RUN, what, confined)

    def follow(
        self, task: Task, topics: Sequence[OpenedTopic], *, wake: bool, own: bool = False
    ) -> None:
        """Have a task that is being stored follow these, and tell it how each stands."""
        title = "This is yours, and your folder is on its branch" if own else "You follow this"
        for opened in topics:
            if self.follow_manager.follows.one(task.id, opened.topic.id):
                continue
            self.mailbox.put(
                task.id,
                MessageKind.NOTICE,
                opened.topic.state,
                title="It is over, so you do not follow it" if opened.over else title,
                peer=opened.topic.id,
                delay=0 if wake else None,
            )
            self.follow_manager.add(task.id, opened, Filters(), own=own, wake=wake)

    @contextlib.asynccontextmanager
    async def start(
        self,
        request: SpawnRequest,
        wanted: Placement,
        words: str | None,
        attach: Attach | None = None,
        quoted: Mapping[str, str] | None = None,
    ) -> AsyncIterator[PreparedTask]:
        """Unless the block stores the task, its worktree and its files go again.

        `quoted` has outside texts by title, which go with `words` as data.
        """
        request = self.with_defaults(request)
        if wanted.pull and (pull := wanted.pull.topic.pull) and not (words or "").strip():
            words = _TAKE_OVER.format(url=pull.url)
            request = replace(request, text=f"#{pull.number} {pull.title or 'Pull request'}")
        if words is not None or attach:
            words = check_text((words or "").strip(), what="task")
        if lead := request.lead:
            verdict = lead.profile.on(Tool.TASK, request.profile or "")
            await self.rights.use(lead, verdict, "start a worker", shorten(words or "", 2000))
        warnings: list[str] = []
        draft = await self.factory.draft(request, warnings)
        async with contextlib.AsyncExitStack() as stack:
            stack.callback(self.factory.end_draft, draft)
            await self.check_sandbox(request.lead, draft, confined=request.confined)
            env = self.factory.environments.of(draft.id)
            spot = await stack.enter_async_context(self.placer.enter(wanted, draft.label, env))
            task = msgspec.structs.replace(draft, folder=str(spot.folder))
            try:
                enclosed, more = await attach(task) if attach else (None, [])
                enclosed = self._with_quotes(enclosed, quoted) if quoted else enclosed
                if not words:
                    more.append(f'It has no message yet. Give it one: `zero send {task.id} "…"`.')

                warnings += [*spot.warnings, *more, *self._other_owners(wanted.pull)]

                @contextlib.contextmanager
                def storing() -> Iterator[None]:
                    with self.store.transaction():
                        self.factory.add(task)
                        if words:
                            self.sender.send(
                                task, words, request.lead, enclosed, origin=request.origin
                            )
                        for note in spot.notes:
                            self.mailbox.put(task.id, MessageKind.HUB, note, delay=None)
                        if wanted.pull:
                            self.follow(task, [wanted.pull], wake=True, own=True)
                        warnings.extend(self.setup.describe(self.tasks[task.id]))
                        yield

                yield PreparedTask(task, warnings, storing())
            finally:
                if task.id not in self.tasks:
                    shutil.rmtree(self.launches.scratch(task.id), ignore_errors=True)

    def with_defaults(self, request: SpawnRequest) -> SpawnRequest:
        """A worker takes after its lead, and a fork after its source, not after the workspace."""
        workspace = self.placer.workspaces.get(request.workspace or "")
        if workspace is None or request.lead or request.source:
            return request
        usual = workspace.defaults
        if not request.profile and request.provider in (None, usual.provider):
            request = replace(request, provider=usual.provider, model=request.model or usual.model)
        permission = request.permission or usual.permissions
        return replace(request, permission=permission, budget=request.budget or usual.budget)

    def _with_quotes(self, enclosed: Attachments | None, quoted: Mapping[str, str]) -> Attachments:
        redact, limit = self.factory.secrets.redact, limits.EVENT_BODY_CHARACTERS
        more = [
            Quote(one_line(redact(title)), shorten(redact(plain(text)), limit))
            for title, text in quoted.items()
        ]
        enclosed = enclosed or Attachments()
        return msgspec.structs.replace(enclosed, quotes=(*enclosed.quotes, *more))

    def _other_owners(self, pull: OpenedTopic | None) -> list[str]:
        follows = self.follow_manager.follows.of_topic(pull.topic.id) if pull else []
        return [
            f"{self.tasks[each.task].name} also works on this pull request, so both will answer it."
            for each in follows
            if each.own and each.task in self.tasks
        ]
