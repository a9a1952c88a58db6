"""One question to a model, under a hidden profile, outside any conversation."""

import contextlib
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from zero_hub import limits
from zero_hub.agents.environments import TaskEnvironments
from zero_hub.agents.launches import LaunchBuilder
from zero_hub.agents.processes import ProcessGroups
from zero_hub.agents.profile_selection import ProfileSelector
from zero_hub.agents.session import AgentSession
from zero_hub.api import Permission, ZeroError, one_line, quote
from zero_hub.api.agents import (
    Answer,
    AskState,
    Card,
    Ending,
    Outcome,
    Prompt,
    Report,
    Spent,
    Usage,
)
from zero_hub.api.agents.ending_line import split_ending
from zero_hub.budgets.caps import Budgets
from zero_hub.host.plugin_loop import PluginLoop
from zero_hub.mailbox.messages import DELIVERY_PREFIX
from zero_hub.store.backlog import WriteBacklog
from zero_hub.store.records import new_id
from zero_hub.tasks.model import Task
from zero_hub.transcripts.markdown_export import excerpt
from zero_hub.transcripts.transcript import Transcript

_SECONDS = 300
_CLOSE_SECONDS = 3


@dataclass
class OneShotRunner:
    hub: PluginLoop
    transcript: Transcript
    launches: LaunchBuilder
    runs: ProcessGroups
    selector: ProfileSelector
    environments: TaskEnvironments
    budgets: Budgets
    backlog: WriteBacklog

    async def run(self, name: str, task: Task, material: str) -> str:
        """The answer of the task's provider, or of the one that the profile's model names."""
        if self.budgets.left(task) <= 0:
            raise ZeroError(f"The budget is used up, so no model was asked for a {name}.")
        resolved = self.selector.finder(None).usable(name)
        env = self.environments.of(task.id)
        choice = self.selector.choose_provider(resolved, None, task.provider, env)
        profile = resolved.profile()
        chosen, plugin = choice.chosen, choice.chosen.plugin
        own = chosen.name == task.provider
        if not own:  # the task's own provider gets this text in any case
            await self.selector.require(chosen, profile)
        offered = chosen.capabilities.permissions
        asking = Permission.APPROVAL_REQUIRED
        # Always the same empty folder, since some CLIs keep a history for each that they have seen.
        folder = self.launches.scratch("errands")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as scratch:
            Path(scratch, "prompt.md").write_text(profile.prompt, encoding="utf-8")
            launch = replace(
                self.launches.of(task, chosen),
                folder=folder if len(offered) > 1 or chosen.negotiates else Path(task.folder),
                permission=asking if asking in offered else offered[0],
                instructions=Path(scratch, "prompt.md"),
                scratch=Path(scratch),
                session=None,
                fork=None,
                terminal=False,
                model=choice.model or (task.model if own else None) or chosen.settings.model,
                effort=resolved.effort,
                mcp=(),
                harmless=(),
                profile=profile,
            )
            run = self.runs.begin(task.id)
            charge = self._charger(task.id, chosen.name)
            host = AgentSession(launch, plugin, run, self.hub, self.runs, charge, _refused, 0)
            host.reports_each_call = chosen.reports_cost(terminal=False) == "call"
            host.allowance = self.budgets.left(task)
            prompt = Prompt(new_id(DELIVERY_PREFIX, length=12), quote(material))
            try:
                agent = host.agent = await plugin.run(
                    lambda: chosen.provider.start(launch, host, plugin.context), _SECONDS
                )
                outcome = await plugin.run(lambda: agent.turn(prompt), _SECONDS)
                outcome = plugin.checked(outcome, Outcome, "an Outcome")
            finally:
                if host.agent:
                    with contextlib.suppress(ZeroError):
                        await plugin.run(host.agent.close, _CLOSE_SECONDS)
                await self.runs.end(run)
        answer = self.transcript.clean(split_ending(outcome.text)[0]).strip()
        if outcome.ending is not Ending.COMPLETED or not answer:
            raise ZeroError(f"{chosen.name} gave no {name}.", one_line(answer, 400))
        return answer

    async def digest(self, name: str, task: Task, source: str, through: int) -> str:
        """Run a profile on a conversation, or on both ends of one that is too long."""
        text = excerpt(self.transcript, source, through, limits.ERRAND_CHARACTERS)
        return await self.run(name, task, text)

    def _charger(self, task: str, provider: str) -> Callable[[AgentSession, Report], None]:
        """Takes a run's reports, of which only its cost matters."""
        totals = Usage()

        def charge(session: AgentSession, report: Report) -> None:
            nonlocal totals
            if isinstance(report, Usage):
                now = Usage(report.cost or totals.cost, report.tokens or totals.tokens)
                report, totals = now.since(totals), now
            if isinstance(report, Spent):
                self.backlog.add(partial(self.budgets.charge, task, provider, report))

        return charge


async def _refused(card: Card) -> Answer:
    return Answer(AskState.DECLINED, "Answer from the text that you were given.")
