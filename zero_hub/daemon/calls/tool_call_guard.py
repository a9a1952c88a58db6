"""The further check on a tool call, whose MCP server runs outside its agent's sandbox."""

from dataclasses import dataclass, field
from functools import partial

from zero_hub.agents.providers import Providers
from zero_hub.api import Command, Effect, Permission
from zero_hub.api.agents import Answer, Card, permission_card
from zero_hub.cli.caller import BaseCaller
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.mailbox.rights import require_approval
from zero_hub.tasks.model import Task


@dataclass
class ToolCallGuard:
    answers: AskAnswers
    providers: Providers
    _allowed: set[tuple[str, str]] = field(default_factory=set)
    """Who may use which command unasked, so that a browser is not a card for every click."""

    async def check_task(self, caller: BaseCaller, task: Task, command: Command, line: str) -> None:
        """Ask the person where neither the agent's CLI nor the check on rights has done so."""
        question = ""
        if Permission.AUTO.exceeds(task.permission):
            # A CLI cannot tell the general tool's commands apart, so it lets them all through.
            unchecked = command.effect in (Effect.READ, Effect.WRITE) and not command.harmless
            if unchecked and caller.env.get("ZERO_MCP") == "task":
                question = "Let this task do this?"
        elif task.permission is Permission.AUTO and command.effect is Effect.RUN:
            sandboxed = self.providers.get(task.provider).provider.sandboxed
            question = "Let this task use this outside its sandbox?" if sandboxed else ""
        if question and (key := (task.id, command.name)) not in self._allowed:
            card = _card(question, command, line, True)
            self._take_answer(key, await self.answers.prompt(task.id, card))

    async def check_outsider(self, caller: BaseCaller, command: Command, line: str) -> None:
        """The hub would otherwise take an agent that is not a task for the person.

        A call that needs no card of itself still gets one if it goes on to act on a task.
        """
        if command.effect is Effect.READ:
            return
        key, ask = (caller.agent, command.name), self.answers.prompt_for_outsider

        async def confirm(lasting: bool) -> None:
            card = _card("Let this agent do this?", command, line, lasting)
            self._take_answer(key, await ask(caller.agent, card))

        if command.harmless or key in self._allowed:
            caller.before_task_access = partial(confirm, lasting=False)
        else:
            await confirm(lasting=command.effect is Effect.RUN)

    def _take_answer(self, key: tuple[str, str], answer: Answer) -> None:
        if require_approval(answer).always:
            self._allowed.add(key)


def _card(question: str, command: Command, line: str, lasting: bool) -> Card:
    always = f"every `zero {command.name}` of this agent's, until the hub stops" if lasting else ""
    return permission_card(question, line, always=always)
