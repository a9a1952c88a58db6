"""The one check on what a task may have the hub do."""

from dataclasses import dataclass
from pathlib import Path

from zero_hub.api import Effect, NotAllowed, Permission
from zero_hub.api.agents import Action, Answer, AskKind, AskState, Card, Tool
from zero_hub.api.agents.profiles import strictest
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.tasks.model import Task

_DOING = {Effect.POST: "post outside", Effect.RUN: "run a program", Effect.READ: "read this file"}


@dataclass
class Rights:
    answers: AskAnswers

    async def check(self, task: Task, effect: Effect, what: str, confined: bool = False) -> None:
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
        profile, verdict = task.profile, _on_running(task)
        if effect is Effect.POST and verdict is not Action.ALLOW:
            verdict = profile.on(Tool.OTHER) if verdict is Action.DENY else verdict
        if not await self.use(task, verdict, _DOING[effect], what):
            await self.confirm(task, effect, what, confined)

    async def use(self, task: Task, verdict: Action, doing: str, what: str) -> bool:
        """Hold a task to its profile's verdict. Says whether the person was asked, and agreed."""
        if verdict is Action.DENY:
            raise NotAllowed(
                f"The profile {task.profile.name} does not let this task {doing}.",
                "Say what is needed in your answer, or ask your person with `zero ask`.",
            )
        if verdict is Action.ASK:
            card = Card(AskKind.PERMISSION, f"Let this task {doing}?", code=what)
            require_approval(await self.answers.prompt(task.id, card))
        return verdict is Action.ASK

    async def launch(self, task: Task, what: str) -> None:
        """A program on the caller's side has the caller's sandbox, but not its profile."""
        await self.use(task, _on_running(task), _DOING[Effect.RUN], what)

    async def read(self, task: Task, path: Path) -> bool:
        verdict = task.profile.on_path(Tool.READ, path, Path(task.folder))
        return await self.use(task, verdict, _DOING[Effect.READ], str(path))

    async def write(self, task: Task, path: Path) -> None:
        """Hold a file that `zero` writes for a task to the rules for the task's own edits."""
        if task.permission is Permission.PLAN:
            raise NotAllowed(
                "A task with `plan` permissions may not write files.", "Put it in your plan."
            )
        verdict = task.profile.on_path(Tool.APPLY_PATCH, path, Path(task.folder))
        inside = path.resolve().is_relative_to(task.folder)
        if (Permission.ACCEPT_EDITS if inside else Permission.AUTO).exceeds(task.permission):
            verdict = strictest([verdict, Action.ASK])
        await self.use(task, verdict, "write here", str(path))

    async def confirm(self, task: Task, effect: Effect, what: str, confined: bool = False) -> None:
        """Below `auto`, ask the person. A tool call gets round a sandbox, so it needs more."""
        escapes = confined and effect is not Effect.POST
        needed = Permission.UNRESTRICTED if escapes else Permission.AUTO
        if needed.exceeds(task.permission):
            await self.use(task, Action.ASK, _DOING[effect], what)

    async def confirm_outsider(self, agent: str, doing: str, what: str) -> None:
        """Ask the person about a tool call from an agent that is not a task."""
        card = Card(AskKind.PERMISSION, f"Let this agent {doing}?", code=what)
        require_approval(await self.answers.prompt_for_outsider(agent, card))


def _on_running(task: Task) -> Action:
    """What Zero runs is not a plain command, so no pattern can vouch for it."""
    return task.profile.always(Tool.BASH) or strictest([Action.ASK, task.profile.on(Tool.BASH)])


def require_approval(answer: Answer) -> Answer:
    """Anything but a yes is a refusal."""
    if answer.state is not AskState.ANSWERED:
        raise NotAllowed(f"Your person did not allow it ({answer.state}).", answer.text)
    return answer
