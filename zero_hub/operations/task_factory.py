"""Checks a request for a task and makes its record. A refusal changes nothing."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec.structs import replace as replace_fields

from zero_hub import limits
from zero_hub.agents.environments import TaskEnvironments
from zero_hub.agents.profile_selection import ProfileSelector, ProviderChoice, limit_to_lead
from zero_hub.agents.providers import Providers, ResolvedProvider
from zero_hub.agents.tmux import find_tmux
from zero_hub.agents.worktree_trust import WorktreeTrust
from zero_hub.api import InvalidInput, NotAllowed, Permission, one_line
from zero_hub.api.agents import Profile
from zero_hub.budgets.caps import Budgets
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.text_checks import UNNAMED, check_line, check_text, label_from
from zero_hub.store.records import new_id
from zero_hub.tasks.model import Budget, Task
from zero_hub.tasks.repository import TASK_PREFIX, Tasks
from zero_hub.workspaces.worktrees import Worktrees


@dataclass(frozen=True)
class SpawnRequest:
    """What was asked for. Whatever is None comes from the lead, or from the settings."""

    text: str
    folder: Path
    lead: Task | None = None
    label: str | None = None
    provider: str | None = None
    model: str | None = None
    effort: str | None = None
    permission: Permission | None = None
    ticket: str = ""
    workspace: str | None = None
    profile: str | None = None
    source: Task | None = None
    """The task that it is a fork of, whose choices come before the lead's."""
    terminal: bool = False
    origin: str = ""
    """Where the first message came from, if from neither the person nor a lead."""
    confined: bool = False
    """Whether the lead asked through a tool call, which runs outside its sandbox."""
    shell: Mapping[str, str] | None = None
    """The variables of the local shell that asked, if one did."""
    budget: Budget | None = None
    """A cap for the task with its workers."""


@dataclass
class TaskFactory:
    clock: Clock
    config: Config
    secrets: Secrets
    tasks: Tasks
    providers: Providers
    selector: ProfileSelector
    worktrees: Worktrees
    environments: TaskEnvironments
    budgets: Budgets
    trust: WorktreeTrust

    async def draft(self, request: SpawnRequest, warnings: list[str] | None = None) -> Task:
        """The task that a request would make, not yet stored. It adds to `warnings`.

        Its environment is kept from here on, so call `end_draft` whether or not it is added.
        """
        if self.config.problem and request.lead is None:
            raise self.config.problem
        check_names(model=request.model, effort=request.effort, ticket=request.ticket)
        lead, folder = request.lead, check_folder(request.folder)
        env = await self.environments.choose(request.shell, lead or request.source)
        choice, profile, effort = self._choose_agent(replace(request, folder=Path(folder)), env)
        chosen = await self.providers.negotiate(choice.chosen, folder)
        usual = self.chosen_permission(request.source) if request.source else None
        permission = fit_permission(chosen, request.permission, lead, usual)
        label = label_from(self.secrets.redact(request.text[:2000])) or UNNAMED
        if request.label is not None:
            label = check_line(self.secrets.redact(request.label), limits.LABEL_CHARACTERS, "label")
        task = Task(
            new_id(TASK_PREFIX, self.tasks),
            label,
            chosen.name,
            folder,
            permission,
            self.clock.now(),
            model=request.model or choice.model,
            effort=request.effort or effort,
            profile=profile,
            stopgap_label=label if request.label is None else "",
            lead=lead.id if lead else None,
            workspace=request.workspace,
            terminal=request.terminal,
            budget=request.budget or (request.source.budget if request.source else None),
            ticket=one_line(self.secrets.redact(request.ticket), limits.LABEL_CHARACTERS),
        )
        loose = self.check_budget(chosen, task, lead, asked=request.budget)
        lacking = [*await self.check_provider(chosen, task), *loose]
        if request.effort:
            await self.providers.require_effort(chosen, task.model, request.effort)
        if warnings is not None:
            warnings += [*choice.warnings, *lacking]
        self.environments.save(task.id, env)
        return task

    def end_draft(self, draft: Task) -> None:
        """What was kept for a draft becomes the task's if it has been added, and else goes."""
        self.environments.settle(draft.id)

    async def check_provider(self, chosen: ResolvedProvider, task: Task) -> list[str]:
        """Refuse one that cannot run the task as it is meant to. Gives warnings."""
        if task.terminal and task.profile.layers:
            raise InvalidInput(
                f"The profile {task.profile.name} cannot be enforced in a terminal.",
                "Leave out --terminal.",
                code="unenforceable",
            )
        lacking = await self.selector.require(chosen, task.profile)
        await self.providers.require(chosen, task.folder)
        if task.terminal:
            await _check_terminal(chosen)
        note = await self.providers.permission_note(chosen, task.permission, task.model)
        return [*lacking, note] if note else lacking

    def check_budget(
        self, chosen: ResolvedProvider, task: Task, by_task: Task | None, *, asked: Budget | None
    ) -> list[str]:
        """Refuse a cap that cannot hold, and a task's way round one. Gives warnings."""
        if asked == "none":
            self.budgets.check_change(task, asked, by_task)
        reports = self._cost_reports(chosen, task)
        if reports == "call" or not self.budgets.caps(task):
            return []
        if reports == "turn":
            return [
                f"{chosen.name} reports its cost only when a turn ends, so the budget holds "
                "between turns, and one turn may pass it."
            ]
        silent = f"{chosen.name} reports no cost{' in a terminal' if task.terminal else ''}"
        if asked not in (None, "none"):
            raise InvalidInput(
                f"The provider {silent}, so a budget cannot hold.",
                "Leave out --budget, or use another provider.",
                code="unenforceable",
            )
        if by_task and self._cost_reports(self.providers.get(by_task.provider), by_task) != "never":
            raise NotAllowed(
                f"The provider {silent}, so the task would be outside the budget.",
                "Use another provider.",
            )
        return [f"The provider {silent}, so no budget counts what this task spends."]

    def _cost_reports(self, chosen: ResolvedProvider, task: Task) -> str:
        """A provider that does not say whether it reports costs is judged by what it has done."""
        if chosen.provider.reports_cost == "never" and self.budgets.ledger.has_cost_from(
            chosen.name
        ):
            return "turn"
        return chosen.reports_cost(terminal=task.terminal)

    def leaves_sandbox(self, lead: Task, worker: Task) -> bool:
        """Whether the worker could reach what its lead's sandbox keeps the lead from."""
        boxed = [self.providers.get(task.provider).provider.sandboxed for task in (lead, worker)]
        inside = boxed[1] and Path(worker.folder).is_relative_to(lead.folder)
        return boxed[0] and not inside and lead.permission is not Permission.UNRESTRICTED

    def add(self, task: Task) -> None:
        if len(self.tasks.unarchived()) >= limits.TASKS_IN_USE:
            raise InvalidInput(
                f"There are {limits.TASKS_IN_USE:,} tasks, which is the limit.",
                "Archive finished ones with `zero archive`.",
            )
        if task.lead:
            lead = self.tasks.find(task.lead)
            if lead.archived_at is not None:
                raise InvalidInput(f"Task {lead.id} is archived, so it starts no workers.")
            self.check_room(lead, 1)
            task = replace_fields(task, paused_at=lead.paused_at, started_by=lead.id)
        self.settle(self.tasks.put(task.id, task), Path(task.folder))

    def settle(self, task: Task, folder: Path) -> None:
        """Give a task its folder, and with it any worktree that this is in."""
        worktree = self.worktrees.join(check_folder(folder))
        self.trust.admit(self.tasks.update(task.id, folder=str(folder), worktree=worktree))

    def chosen_permission(self, task: Task) -> Permission | None:
        """The level that was chosen for it, or None if its provider offers only one."""
        try:
            forced = len(self.providers.get(task.provider).capabilities.permissions) == 1
        except InvalidInput:
            forced = task.permission is Permission.UNRESTRICTED
        return None if forced else task.permission_once_trusted or task.permission

    def _choose_agent(
        self, request: SpawnRequest, env: Mapping[str, str]
    ) -> tuple[ProviderChoice, Profile, str | None]:
        """The provider with its model, the profile and the effort."""
        lead, source = request.lead, request.source
        like = source or lead
        usual = like.provider if like else self.config.core.default_provider
        if like and not request.profile:
            chosen, profile = self.providers.get(request.provider or usual, env), like.profile
            same = source if source and source.provider == chosen.name else None
            model, effort = (same.model, same.effort) if same else (None, None)
            choice = ProviderChoice(chosen, model)
            if lead and profile.primary:
                profile = Profile(profile.name, layers=profile.layers)
        else:
            resolved = self.selector.finder(request.folder).usable(request.profile)
            # A model that was asked for is one of the provider that would be used anyway.
            choice = self.selector.choose_provider(
                resolved, request.provider or (request.model and usual), usual, env
            )
            profile, effort = resolved.profile(), resolved.effort
            notes = (*resolved.notes, *(() if request.model else choice.warnings))
            choice = replace(choice, warnings=notes)
            if lead and profile.primary:
                raise InvalidInput(
                    f"The profile {profile.name} has `mode: primary`, so it is not for workers.",
                    "Choose another, such as explore or general.",
                )
        if lead:
            profile = limit_to_lead(lead.profile, profile, named=bool(request.profile))
        return choice, profile, effort

    def check_room(self, lead: Task, levels: int) -> None:
        """Refuse one more worker, who brings `levels` levels of workers, past the limits."""
        if len(list(self.tasks.leads(lead))) + levels > limits.WORKER_DEPTH:
            raise InvalidInput(
                f"Workers go {limits.WORKER_DEPTH} levels deep at most.", "Do this work yourself."
            )
        active = [each for each in self.tasks.workers(lead.id) if each.archived_at is None]
        if len(active) >= limits.WORKERS_FOR_A_LEAD:
            raise InvalidInput(
                f"Task {lead.id} has {len(active)} workers, which is the limit.",
                "Archive finished ones with `zero close`.",
            )


def check_names(**given: str | None) -> None:
    for what, name in given.items():
        if name and name.strip():
            check_text(name, limits.LABEL_CHARACTERS, what)


def check_folder(folder: Path) -> str:
    if not os.path.isdir(folder):
        raise InvalidInput(f"There is no folder {folder}.", "Create it, or name another.")
    return os.path.realpath(folder)


async def _check_terminal(chosen: ResolvedProvider) -> None:
    if not chosen.provider.terminal:
        raise InvalidInput(
            f"The provider {chosen.name} cannot run in a terminal.", "Leave out --terminal."
        )
    await find_tmux(chosen.program.env)


def fit_permission(
    chosen: ResolvedProvider,
    asked: Permission | None,
    lead: Task | None,
    usual: Permission | None = None,
) -> Permission:
    """What was `asked` for, else the `usual` as far as the lead has it, else the lead's."""
    offered = chosen.capabilities.permissions
    if usual and lead and usual.exceeds(lead.permission):
        usual = None
    wanted = asked or usual or (lead.permission if lead else Permission.AUTO)
    if wanted not in offered:
        if asked or len(offered) > 1 or (usual and Permission.AUTO.exceeds(usual)):
            raise InvalidInput(
                f"The provider {chosen.name} cannot enforce `{wanted}` permissions.",
                f"It offers: {', '.join(offered)}.",
            )
        wanted = offered[0]
    if lead and wanted.exceeds(lead.permission):
        raise NotAllowed(
            f"It would have `{wanted}` permissions, and this task has `{lead.permission}`.",
            "A task cannot give more than it has: ask your person to do it.",
        )
    return wanted
