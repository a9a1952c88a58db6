"""Has a model name a task after its first answer, if `tasks.auto_title` is on."""

import logging
from dataclasses import dataclass

from zero_hub.agents.one_shot import OneShotRunner
from zero_hub.api import ZeroError, one_line
from zero_hub.background import BackgroundJobs
from zero_hub.config.file import Config
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts.transcript import EntryKind, Transcript

log = logging.getLogger(__name__)
_TITLE_CHARACTERS = 60


@dataclass
class TitleGenerator:
    config: Config
    jobs: BackgroundJobs
    tasks: Tasks
    transcript: Transcript
    one_shot: OneShotRunner

    def turn_completed(self, task: Task) -> None:
        if task.stopgap_label:
            self.tasks.update(task.id, stopgap_label="")
            if self.config.core.tasks.auto_title and task.label == task.stopgap_label:
                self.jobs.start(self._name(task))

    async def _name(self, task: Task) -> None:
        tasks, transcript = self.tasks, self.transcript
        asked = transcript.last(task.id, 1, EntryKind.PERSON)
        asked = asked or transcript.last(task.id, 1, EntryKind.WAKE_UP)
        request = "".join(each.text[:4000] for each in asked)
        try:
            answer = await self.one_shot.run("title", task, request)
        except ZeroError as error:
            return log.warning("cannot name %s: %s", task.id, error)
        title = one_line(answer.partition("\n")[0].strip("#*\"'`. "), _TITLE_CHARACTERS)
        if title and task.id in tasks and tasks[task.id].label == task.label:
            tasks.update(task.id, label=title)
        return None
