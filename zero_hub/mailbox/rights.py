"""The one check on what a task may have the hub do."""

from dataclasses import dataclass, replace
from pathlib import Path

from zero_hub.api import Command, Effect, Event, NotAllowed, Permission, one_line, shorten
from zero_hub.api.agents import Action, Answer, AskKind, AskState, Card, Tool, permission_card
from zero_hub.api.agents.profiles import strictest
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks

_DOING = {Effect.POST: "post outside", Effect.RUN: "run a program", Effect.READ: "read this file"}
_QUOTED_CHARACTERS = 1000


@dataclass
class Rights:
    answers: AskAnswers
    tasks: Tasks

    async def check(self, task: Task, effect: Effect, what: str, confined: bool = False) -> None:
        """Return if the task may, asking the person where its permissions call for that."""
        if effect is Effect.ADMINISTER:
            raise NotAllowed(
                "Only the person may do this, and the call came from a task.",
                "Ask them with `zero ask`.",
            )
        if effect in (Effect.READ, Effect.WRITE):
            return
        if not await self.use(task, _verdict(task, effect), _DOING[effect], what):
            await self.confirm(task, effect, what, confined)

    async def refuse_denied_post(self, task: Task) -> None:
        """Refuse a task that may never post, before anything is looked up for it."""
        if _verdict(task, Effect.POST) is Action.DENY:
            await self.use(task, Action.DENY, _DOING[Effect.POST], "")

    async def reply(self, task: Task, event: Event, text: str, *, resolve: bool) -> None:
        """Like `check` for a post, with one card that shows what is being answered."""
        await self.refuse_denied_post(task)
        verdict = _verdict(task, Effect.POST)
        if task.may_reply or (
            verdict is Action.ALLOW and not Permission.AUTO.exceeds(task.permission)
        ):
            return
        card = _reply_card(event, text, resolve)
        if require_approval(await self.answers.prompt(task.id, card, by_hub=True)).always:
            self.tasks.update(task.id, may_reply=True)

    async def use(self, task: Task, verdict: Action, doing: str, what: str) -> bool:
        """Hold a task to its profile's verdict. Says whether the person was asked, and agreed."""
        if verdict is Action.DENY:
            raise NotAllowed(
                f"The profile {task.profile.name} does not let this task {doing}.",
                "Say what is needed in your answer, or ask your person with `zero ask`.",
            )
        if verdict is Action.ASK:
            card = Card(AskKind.PERMISSION, f"Let this task {doing}?", code=what)
            require_approval(await self.answers.prompt(task.id, card, by_hub=True))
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


def checks_rights(declared: Command) -> Command:
    """Mark a command that calls `Rights` itself, once it knows what its card should show."""
    return replace(declared, checks_rights=True)


def _verdict(task: Task, effect: Effect) -> Action:
    """What its profile says of posting or running. A task that only plans may do neither."""
    if task.permission is Permission.PLAN:
        raise NotAllowed(
            f"A task with `plan` permissions may not {_DOING[effect]}.",
            "Put it in your plan, or ask your person with `zero ask`.",
        )
    verdict = _on_running(task)
    posts_without_a_shell = effect is Effect.POST and verdict is Action.DENY
    return task.profile.on(Tool.OTHER) if posts_without_a_shell else verdict


def _reply_card(event: Event, text: str, resolve: bool) -> Card:
    question = "Post this reply, and resolve the thread?" if resolve else "Post this reply?"
    names_author = not event.author or event.text.startswith(f"{event.author} ")
    heading = one_line(event.text if names_author else f"{event.author}: {event.text}", 200)
    quoted = [f"> {line}" for line in shorten(event.body, _QUOTED_CHARACTERS).splitlines()]
    return permission_card(
        question if text.strip() else "Resolve this thread?",
        text,
        why="\n".join([f"It answers this: {heading}", *quoted, event.url]),
        always="every `zero reply` of this task's",
    )


def _on_running(task: Task) -> Action:
    """What Zero runs is not a plain command, so no pattern can vouch for it."""
    return task.profile.always(Tool.BASH) or strictest([Action.ASK, task.profile.on(Tool.BASH)])


def require_approval(answer: Answer) -> Answer:
    """Anything but a yes is a refusal."""
    if answer.state is not AskState.ANSWERED:
        raise NotAllowed(f"Your person did not allow it ({answer.state}).", answer.text)
    return answer
