"""The options that choose a new task's agent."""

from dataclasses import dataclass, replace
from typing import Annotated

from zero_hub.api import Option
from zero_hub.budgets.amounts import parse_budget
from zero_hub.cli.parameter_markers import OptionGroup
from zero_hub.operations.task_factory import SpawnRequest


@dataclass(frozen=True)
class AgentOptions(OptionGroup):
    profile: Annotated[
        str | None, Option(metavar="NAME", help="One of `zero agent list`, such as planner.")
    ] = None
    provider: Annotated[
        str | None, Option(metavar="NAME", help="claude, codex, opencode or one of your own.")
    ] = None
    model: Annotated[str | None, Option(help="The model, as the provider names it.")] = None
    effort: Annotated[str | None, Option(help="The reasoning effort, such as low or high.")] = None
    label: Annotated[str | None, Option(help="The task's name.")] = None
    budget: Annotated[
        str | None, Option(metavar="USD", help="The most that it and its workers may spend.")
    ] = None

    def applied(self, request: SpawnRequest) -> SpawnRequest:
        given = {name: value for name, value in vars(self).items() if value is not None}
        if self.budget is not None:
            given["budget"] = parse_budget(self.budget)
        return replace(request, **given)
