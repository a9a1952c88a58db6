"""Makes a task: checks first, so that a refusal changes nothing."""

import os
from dataclasses import dataclass
from pathlib import Path

from zero_hub import limits
from zero_hub.api import InvalidInput, NotAllowed, Permission, one_line
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.host.secrets import Secrets
from zero_hub.store.records import new_id
from zero_hub.tasks.directory import TASK_PREFIX, Tasks
from zero_hub.tasks.model import Task
from zero_hub.tasks.programs import Configured, Providers
from zero_hub.tasks.sending import check_line


@dataclass(frozen=True)
class Request:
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
    terminal: bool = False


@dataclass
class Spawning:
    clock: Clock
    config: Config
    secrets: Secrets
    tasks: Tasks
    providers: Providers

    async def draft(self, request: Request) -> Task:
        """The task that a request would make, not yet stored."""
        if self.config.problem and request.lead is None:
            raise self.config.problem
        lead, folder = request.lead, check_folder(request.folder)
        name = request.provider or (lead.provider if lead else self.config.core.default_provider)
        chosen = self.providers.get(name)
        permission = _permission(chosen, request.permission, lead)
        label = one_line(self.secrets.redact(request.text.strip()[:500].partition("\n")[0]), 50)
        if request.label is not None:
            label = check_line(request.label, limits.LABEL_CHARACTERS, "label")
        await self.providers.require(chosen, folder)
        if request.terminal:
            await _check_terminal(chosen)
        return Task(
            new_id(TASK_PREFIX, self.tasks),
            label or "New task",
            name,
            folder,
            permission,
            self.clock.now(),
            model=request.model,
            effort=request.effort,
            lead=lead.id if lead else None,
            workspace=request.workspace,
            terminal=request.terminal,
            ticket=one_line(request.ticket, limits.LABEL_CHARACTERS),
        )

    def leaves_sandbox(self, lead: Task, worker: Task) -> bool:
        """Whether the worker's commands would run outside a sandbox, though its lead's do not."""
        boxed = [self.providers.get(task.provider).provider.sandboxed for task in (lead, worker)]
        return boxed == [True, False] and lead.permission is not Permission.UNRESTRICTED

    def add(self, task: Task) -> None:
        if task.lead:
            self.check_room(self.tasks[task.lead], 1)
        self.tasks.put(task.id, task)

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
                "Put finished ones away with `zero close`.",
            )


def check_folder(folder: Path) -> str:
    if not os.path.isdir(folder):
        raise InvalidInput(f"There is no folder {folder}.", "Create it, or name another.")
    return os.path.realpath(folder)


async def _check_terminal(chosen: Configured) -> None:
    from zero_hub.tasks.screens import find_tmux

    if not chosen.provider.terminal:
        raise InvalidInput(
            f"The provider {chosen.name} cannot run in a terminal.", "Leave out --terminal."
        )
    await find_tmux(chosen.program.env)


def _permission(chosen: Configured, asked: Permission | None, lead: Task | None) -> Permission:
    offered = chosen.provider.permissions
    wanted = asked or (lead.permission if lead else Permission.AUTO)
    if wanted not in offered:
        if asked or len(offered) > 1:
            raise InvalidInput(
                f"The provider {chosen.name} cannot enforce `{wanted}` permissions.",
                f"It offers: {', '.join(offered)}.",
            )
        wanted = offered[0]
    if lead and wanted.exceeds(lead.permission):
        raise NotAllowed(
            f"The worker would have `{wanted}` permissions, and this task has `{lead.permission}`.",
            "A task cannot give more than it has: ask your person to start it.",
        )
    return wanted
