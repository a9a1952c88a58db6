"""Going on from a message of another task.

A provider that can fork its own session does so (`resume`). Otherwise the first turn is told the
conversation so far (`copy`).
"""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from zero_hub import limits
from zero_hub.agents.one_shot import OneShotRunner
from zero_hub.agents.providers import Providers
from zero_hub.api import ZeroError, quote
from zero_hub.api.agents import Prompt
from zero_hub.api.text import escaped
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.model import Fork, Task
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts import markdown_export
from zero_hub.transcripts.transcript import EntryKind, Transcript
from zero_hub.workspaces import context_files

_HEADING = (
    "[zero] You go on from the conversation of the task {source}, which is quoted here as your "
    "history. You work in {folder}. The new message comes after it."
)
_MOVED = (
    "[zero] This conversation was forked, and you now work in {folder}. Paths above are in the "
    "other task's folder: leave that alone.\n\n"
)


@dataclass
class ForkHistory:
    tasks: Tasks
    activity: Activity
    transcript: Transcript
    providers: Providers
    one_shot: OneShotRunner

    def begin(self, task: Task, source: Task, through: int) -> Fork:
        """Give a task that has just been stored its past."""
        session = source.session if self._can_resume(task, source.id, through) else None
        copied = self.transcript.copy(source.id, through, task.id)
        fork = Fork(source.id, through, copied, session)
        self.tasks.update(task.id, fork=fork)
        return fork

    async def preface(self, task_id: str, prompt: Prompt) -> Prompt:
        """The prompt, with the history before it if the agent has none."""
        task = self.tasks[task_id]
        fork = task.fork
        if fork is None or fork.told or (fork.session and task.session):
            return prompt
        if fork.session:
            if not task.failure and self._can_resume(task, fork.source, fork.through):
                moved = self.tasks[fork.source].folder != task.folder
                note = _MOVED.format(folder=escaped(task.folder)) if moved else ""
                return replace(prompt, text=note + prompt.text)
            # The source has moved on since, or its session could not be forked.
            self.tasks.update(task_id, fork=msgspec.structs.replace(fork, session=None))
        heading = _HEADING.format(source=fork.source, folder=escaped(task.folder))
        history = await self._history(task, fork)
        text = f"{heading}\n\n{history}\n\n[zero] The new message:\n\n{prompt.text}"
        return replace(prompt, text=text, typed=False)

    def _can_resume(self, task: Task, source_id: str, through: int) -> bool:
        if self.transcript.end(source_id) != through or self.activity.busy(source_id):
            return False
        source, chosen = self.tasks[source_id], self.providers.get(task.provider)
        # A session keeps the instructions and the tools that it began with.
        alike = (task.provider, task.profile) == (source.provider, source.profile)
        reachable = chosen.provider.forks_elsewhere or task.folder == source.folder
        return alike and chosen.capabilities.forks and reachable

    async def _history(self, task: Task, fork: Fork) -> str:
        whole, before = markdown_export.tail(
            self.transcript, task.id, fork.copied, limits.FORK_CHARACTERS
        )
        if not before:
            return quote(whole)
        room = limits.FORK_CHARACTERS // 2
        recent, before = markdown_export.tail(self.transcript, task.id, fork.copied, room)
        pieces = markdown_export.markdown(self.transcript, task, fork.copied)
        name = f"transcript-{fork.source}-{fork.through}.md"
        path = await context_files.hand_over(Path(task.folder), name, pieces)
        parts = [f"[zero] It is too long to quote whole. All of it is in {escaped(path)}."]
        try:
            notes = await self.one_shot.digest("compaction", task, task.id, before)
            parts += ["[zero] Notes on its earlier part:", quote(notes[:room])]
        except ZeroError as error:
            self.transcript.add(task.id, EntryKind.NOTICE, f"The history was only cut. {error}")
        return "\n\n".join([*parts, "[zero] Its end:", quote(recent)])
