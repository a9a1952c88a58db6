"""Starts the next turn of a task that has paused between steps with `[zero: working]`."""

from dataclasses import dataclass

from zero_hub.api.agents import Ending
from zero_hub.config.file import Config
from zero_hub.follows.model import Follows
from zero_hub.mailbox.mailbox import Delivery, Mailbox
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks

_SUBJECT = "continue"
_GO_ON = "You ended with `[zero: working]`, so go on with your next step."
_LAST_TIME = " This is the last turn that you get this way."


@dataclass
class Continuation:
    config: Config
    tasks: Tasks
    activity: Activity
    mailbox: Mailbox
    follows: Follows

    def turn_ended(self, task: Task, ending: Ending, delivery: Delivery | None) -> bool:
        """Queue the next turn if the task is to have one, and say whether it is."""
        if ending is Ending.FAILED:  # the same messages go again
            return False
        self.mailbox.take_back(task.id, _SUBJECT)
        pausing = ending is Ending.COMPLETED and task.ending == "working"
        if not pausing or task.marked or self._has_work_running(task):
            self.tasks.update(task.id, continued=0)
            return False
        heard = self.mailbox.in_delivery(delivery.id) if delivery and task.continued else []
        so_far = task.continued if any(m.subject == _SUBJECT for m in heard) else 0
        left = self.config.core.tasks.continue_turns - so_far
        if left <= 0:
            return False
        self.tasks.update(task.id, continued=so_far + 1)
        text = _GO_ON + (_LAST_TIME if left == 1 else "")
        self.mailbox.tell(task.id, text, _SUBJECT, cause="task")
        return True

    def _has_work_running(self, task: Task) -> bool:
        """The end of that work wakes it, so a turn before then would only wait."""
        if task.id in self.activity.in_background:
            return True
        return task.id in self.follows.work or any(
            self.activity.busy(worker.id)
            or worker.id in self.follows.work
            or (worker.id in self.mailbox.due and not worker.held and not worker.failure)
            for worker in self.tasks.team(task)[1:]
        )
