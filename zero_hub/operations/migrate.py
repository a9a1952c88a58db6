"""Makes a task of a conversation that began outside Zero."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from zero_hub.agents.providers import Providers
from zero_hub.api import InvalidInput, NotFound, ToolCall, ZeroError, one_line
from zero_hub.api.agents import Outside, Said, Typed
from zero_hub.host.plugin import Plugin
from zero_hub.operations.task_factory import SpawnRequest, TaskFactory
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts.transcript import EntryKind, Transcript

_SESSION_ID = re.compile(r"[A-Za-z0-9][\w-]{7,99}", re.ASCII)
_READ_SECONDS = 90
_MOST_ENTRIES = 5_000


@dataclass(frozen=True)
class FoundSession:
    provider: str
    conversation: Outside


@dataclass
class SessionMigrator:
    store: Store
    tasks: Tasks
    providers: Providers
    factory: TaskFactory
    transcript: Transcript

    async def find(
        self, session: str, provider: str | None = None, *, env: Mapping[str, str]
    ) -> FoundSession:
        """The stored conversation with that id, if nothing else has it open."""
        self._refuse_a_second(session)
        names = [provider] if provider else self.providers.names()
        problems = []
        for name in names if _SESSION_ID.fullmatch(session) else ():
            try:
                conversation = await self._read(name, session, env)
            except ZeroError as error:
                if provider:
                    raise
                problems.append(f" Asking {name} failed: {error}")
                continue
            if conversation and conversation.open_in:
                raise ZeroError(
                    f"The conversation {session} is still open in {conversation.open_in}.",
                    "Quit that first: two agents in one conversation would undo each other's work.",
                    code="session_live",
                )
            if conversation:
                return FoundSession(name, conversation)
        raise NotFound(
            f"No agent on this machine has a conversation {one_line(session, 60)!r}.",
            "Give its whole id, which the agent prints when you quit it." + "".join(problems),
        )

    async def draft(self, found: FoundSession, request: SpawnRequest) -> Task:
        """A task of its own, with no more permissions than the request's lead."""
        conversation = found.conversation
        typed = (each.text for each in conversation.history if isinstance(each, Typed))
        title = conversation.title or next(typed, "")
        task = await self.factory.draft(replace(request, text=title, provider=found.provider))
        sponsors = (task.lead,) if task.lead else ()
        return msgspec.structs.replace(task, session=conversation.id, lead=None, sponsors=sponsors)

    def add(self, task: Task, conversation: Outside) -> None:
        history = conversation.history
        with self.store.transaction():
            self._refuse_a_second(conversation.id)
            self.factory.add(task)
            if left_out := len(history[:-_MOST_ENTRIES]):
                notice = f"{left_out:,} earlier entries are not shown. The agent still has them."
                self.transcript.add(task.id, EntryKind.NOTICE, notice)
            for entry in history[-_MOST_ENTRIES:]:
                if isinstance(entry, ToolCall):
                    # As long ago, so that it is not taken for the cause of a new event.
                    self.transcript.called(task.id, replace(entry, output=entry.output or ""), at=0)
                else:
                    kind = EntryKind.SAID if isinstance(entry, Said) else EntryKind.PERSON
                    self.transcript.add(task.id, kind, entry.text)
            if said := [entry.text for entry in history if isinstance(entry, Said)]:
                self.transcript.set_result(task.id, said[-1])

    async def _read(self, name: str, session: str, env: Mapping[str, str]) -> Outside | None:
        chosen = self.providers.get(name, env)
        if not chosen.program.installed:
            return None
        found = await chosen.plugin.run(
            lambda: chosen.provider.outside(session, chosen.program, chosen.plugin.context),
            _READ_SECONDS,
        )
        return None if found is None else _checked(chosen.plugin, found)

    def _refuse_a_second(self, session: str) -> None:
        for task in self.tasks.all():
            if task.session == session:
                raise InvalidInput(
                    f"That conversation is already the task {task.name}.",
                    f"Write to it with `zero send {task.id}`.",
                )


def _checked(plugin: Plugin, found: object) -> Outside:
    """Part by part, since `Plugin.checked` takes neither a path nor a choice of dataclasses."""
    what = "a conversation"
    if not (isinstance(found, Outside) and isinstance(found.history, Sequence)):
        raise plugin.record_fault(f"gave {what} that is not an Outside with a list as its history")
    if not all(isinstance(entry, Typed | Said | ToolCall) for entry in found.history):
        raise plugin.record_fault(f"gave {what} with an entry that is no Typed, Said or ToolCall")
    folder = str(found.folder) if isinstance(found.folder, Path) else found.folder
    texts = (found.id, folder, found.title, found.open_in)
    session, folder, title, open_in = plugin.checked(texts, tuple[str, ...], what)
    history = [plugin.checked(entry, type(entry), what) for entry in found.history]
    return Outside(session, Path(folder), title, history, open_in)
