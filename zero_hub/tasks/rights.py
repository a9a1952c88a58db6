"""The one check on what a task may have the hub do."""

from dataclasses import dataclass

from zero_hub.api import AskKind, AskState, Card, Effect, NotAllowed, Permission
from zero_hub.tasks.answers import Answers
from zero_hub.tasks.model import Task

_DOING = {Effect.POST: "post outside", Effect.RUN: "run a program", Effect.READ: "read this file"}


@dataclass
class Rights:
    answers: Answers

    async def check(self, task: Task, effect: Effect, what: str) -> None:
        """Return if the task may, asking the person where its permissions call for that."""
        if effect is Effect.ADMINISTER:
            raise NotAllowed(
                "Only the person may do this, and the call came from a task.",
                "Ask them with `zero ask`.",
            )
        if effect in (Effect.READ, Effect.WRITE):
            return
        if task.permission is Permission.PLAN:
            raise NotAllowed(
                f"A task with `plan` permissions may not {_DOING[effect]}.",
                "Put it in your plan, or ask your person with `zero ask`.",
            )
        await self.confirm(task, effect, what)

    async def confirm(self, task: Task, effect: Effect, what: str) -> None:
        """Below `auto`, ask the person."""
        if Permission.AUTO.exceeds(task.permission):
            card = Card(AskKind.PERMISSION, f"Let this task {_DOING[effect]}?", code=what)
            answer = await self.answers.prompt(task.id, card)
            if answer.state is not AskState.ANSWERED:
                raise NotAllowed(f"Your person did not allow it ({answer.state}).", answer.text)
