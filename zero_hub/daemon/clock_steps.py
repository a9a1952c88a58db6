"""When the clock is set back, keeps stored deadlines from waiting for it to come round again."""

from dataclasses import dataclass

from msgspec.structs import replace

from zero_hub.asks.inbox import Inbox
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks


@dataclass
class ClockSteps:
    """A step may come while no hub runs, so this goes by what is stamped as in the future."""

    store: Store
    clock: Clock
    config: Config
    tasks: Tasks
    mailbox: Mailbox
    inbox: Inbox
    _handled: float = 0
    """How much of `Clock.set_back` has been dealt with."""

    async def run(self) -> None:
        while True:
            step, now = self.clock.set_back - self._handled, self.clock.now()
            with self.store.transaction():
                self.inbox.rewind()
                self.mailbox.rewind(
                    now + step + self.config.core.wake.settle_seconds if step else 0
                )
                for task in self.tasks.unarchived():
                    self.tasks.put(task.id, _rewound(task, now))
            self._handled += step
            while self.clock.set_back - self._handled < 1:
                await self.clock.stepped_back.wait()


def _rewound(task: Task, now: float) -> Task:
    if task.ended_at and task.ended_at > now:
        failure = task.failure
        if failure and failure.retry_at:
            failure = replace(failure, retry_at=failure.retry_at - (task.ended_at - now))
        task = replace(task, ended_at=now, failure=failure)
    if task.mark and task.mark.at > now:
        task = replace(task, mark=replace(task.mark, at=now))
    stamps = {
        name: getattr(task, name) for name in ("paused_at", "person_wrote_at", "report_read_at")
    }
    ahead = {name: now for name, stamp in stamps.items() if stamp and stamp > now}
    return replace(task, **ahead) if ahead else task
