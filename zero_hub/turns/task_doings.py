"""What a task did lately, as sources are shown it."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from zero_hub.agents.providers import Providers
from zero_hub.api import Doings, ZeroError
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts.transcript import Transcript


@dataclass
class TaskDoings:
    tasks: Tasks
    providers: Providers
    transcript: Transcript

    def of(self, task_id: str) -> Doings | None:
        if (task := self.tasks.get(task_id)) is None:
            return None
        unseen = self.transcript.unseen_spans(task.id)
        if self.is_blind(task):
            turns = self.transcript.recent_turns(task.id, task.ended_at or 0)
            return Doings(Path(task.folder), blind_turns=[*unseen, *turns])
        calls = self.transcript.recent_calls(task.id)
        return Doings(Path(task.folder), calls, unseen) if calls or unseen else None

    def is_blind(self, task: Task) -> bool:
        """Whether its provider reports no tool calls."""
        with contextlib.suppress(ZeroError):  # its provider may have left the settings
            return not self.providers.get(task.provider).provider.reports_calls
        return False
