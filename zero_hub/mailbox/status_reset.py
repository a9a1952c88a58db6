"""What is cleared on a task when it is told to go on, or is given new orders."""

from dataclasses import dataclass

import msgspec

from zero_hub.clock import Clock
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.tasks.repository import Tasks


@dataclass
class StatusReset:
    clock: Clock
    tasks: Tasks
    breaker: LoopBreaker

    def resume(self, task_id: str) -> None:
        """Let the queue go on after an interrupt or a failure."""
        self.tasks.update(task_id, interrupted=False, failure=None)

    def new_orders(self, task_id: str, *, person: bool) -> None:
        """They outdate what the task last said about where it stands."""
        if person:
            self.breaker.heard_human(task_id)
        task = self.tasks[task_id]
        note = task.note and msgspec.structs.replace(
            task.note, waiting=False, needs="" if person else task.note.needs
        )
        wrote_at = self.clock.now() if person else task.person_wrote_at
        self.tasks.update(
            task_id,
            note=note,
            mark=None,
            ending="",
            continued=0,
            sent_back=False,
            report_read_at=None,
            person_wrote_at=wrote_at,
        )
