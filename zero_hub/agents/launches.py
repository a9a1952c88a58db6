"""What an agent is started with."""

import shlex
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from zero_hub.agents.environments import TaskEnvironments
from zero_hub.agents.providers import ResolvedProvider
from zero_hub.api import Permission
from zero_hub.api.agents import Action, Launch, Tool
from zero_hub.cli.catalog import Catalog
from zero_hub.files import replace_file
from zero_hub.host.registry import Plugins
from zero_hub.relay.home import Home
from zero_hub.tasks.model import Task
from zero_hub.workspaces.worktrees import Worktrees

_TEMPLATE = Path(__file__).with_name("instructions.md")
_USE_TOOLS = "Your profile limits your shell, so use the `zero_` tools in place of the command."
# -E and -P keep the agent's PYTHONPATH and folder from changing what `zero` imports.
_LAUNCHER = "#!/bin/sh\nexec {python} -EPc 'from zero_hub.client import main; main()' \"$@\"\n"


def _common_instructions(plugins: Plugins) -> str:
    """A plugin with a source can wake a task, so its lines go in the section on wake-ups."""
    lists = {"wake_ups": "", "others": ""}
    for plugin in plugins.all:
        for line in plugin.instructions:
            lists["wake_ups" if plugin.sources else "others"] += f"- {line}\n"
    return _TEMPLATE.read_text("utf-8").format_map(lists)


class LaunchBuilder:
    def __init__(
        self,
        home: Home,
        catalog: Catalog,
        plugins: Plugins,
        environments: TaskEnvironments,
        worktrees: Worktrees,
    ) -> None:
        self._worktrees = worktrees
        self._environments = environments
        self._home = home
        self._catalog = catalog
        self.zero = Path(home.data, "bin", "zero")
        """The `zero` on agents' PATH. The real one's folder would also give them our Python."""
        self.zero.parent.mkdir(exist_ok=True)
        launcher = _LAUNCHER.format(python=shlex.quote(sys.executable))
        replace_file(self.zero, launcher.encode(), 0o700)
        self._common = Path(home.data, "instructions.md")
        replace_file(self._common, _common_instructions(plugins).encode())

    def environment(self, base: Mapping[str, str], task: str | None) -> dict[str, str]:
        base = self._worktrees.variables(task, base)
        path = f"{self.zero.parent}:{base.get('PATH', '/usr/bin:/bin')}"
        identity = {"ZERO_TASK": task} if task else {}
        return {**base, "PATH": path, "ZERO_HOME": self._home.root, **identity}

    def scratch(self, task: str) -> Path:
        return Path(self._home.data, "tasks", task)

    def _instructions(self, task: Task) -> Path:
        """The instructions that all agents get, followed by the profile's prompt."""
        shell_less = task.profile.always(Tool.BASH) is not Action.ALLOW
        role = "\n\n".join(filter(None, [task.profile.prompt, _USE_TOOLS if shell_less else ""]))
        if not role:
            return self._common
        path = self.scratch(task.id) / "instructions.md"
        text = f"{self._common.read_text('utf-8')}\n# Your role\n\n{role}\n".encode()
        if not path.exists() or path.read_bytes() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, text)
        return path

    def of(self, task: Task, chosen: ResolvedProvider) -> Launch:
        program = chosen.within(self._environments.of(task.id)).program
        return Launch(
            task=task.id,
            program=replace(program, env=self.environment(program.env, task.id)),
            folder=Path(task.folder),
            permission=task.permission,
            instructions=self._instructions(task),
            scratch=self.scratch(task.id),
            session=task.session,
            profile=task.profile,
            fork=task.fork.session if task.fork else None,
            terminal=task.terminal,
            model=task.model or chosen.settings.model,
            effort=task.effort or chosen.settings.effort,
            mcp=(str(self.zero), "mcp", "--task") if self._catalog.is_local(["mcp"]) else (),
            harmless=self._harmless + self._asked_by_the_hub(task),
        )

    def _asked_by_the_hub(self, task: Task) -> tuple[str, ...]:
        """Below `auto` these get a card from the hub, so the CLI's prompt would be a second one."""
        return self._checking_rights if Permission.AUTO.exceeds(task.permission) else ()

    @cached_property
    def _checking_rights(self) -> tuple[str, ...]:
        own = (each.command for each in self._catalog.entries(local=False) if not each.plugin)
        return tuple(each.name for each in own if each.checks_rights)

    @cached_property
    def _harmless(self) -> tuple[str, ...]:
        """Providers approve by prefix, so leave out a name that begins a risky command's."""
        commands = [entry.command for entry in self._catalog.entries(local=False)]
        risky = [each.name for each in commands if not each.harmless]
        return tuple(
            each.name
            for each in commands
            if each.harmless and not any(name.startswith(f"{each.name} ") for name in risky)
        )
