"""Each task's environment variables. They hold keys, so they stay out of the store and backups."""

import asyncio
import contextlib
import json  # unlike msgspec it keeps the surrogates that stand for bytes that are not UTF-8
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from zero_hub.api import Caller, ZeroError
from zero_hub.clock import Clock
from zero_hub.files import replace_file
from zero_hub.host.secrets import Secrets
from zero_hub.host.shell_environment import LoginShell, read_login_shell, without_marks
from zero_hub.relay.home import Home
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import TASK_PREFIX, Tasks

_LOGIN_LASTS_SECONDS = 60


def local_shell(caller: Caller) -> Mapping[str, str] | None:
    """The caller's variables, unless it is a task, a plugin, a tool call or on another computer."""
    is_shell = "PATH" in caller.env and not caller.env.get("ZERO_MCP")
    return caller.env if is_shell and not (caller.inside or caller.remote) else None


class TaskEnvironments:
    def __init__(self, home: Home, clock: Clock, secrets: Secrets, tasks: Tasks) -> None:
        self._folder = Path(home.root, "env")
        self._clock = clock
        self._secrets = secrets
        self._tasks = tasks
        self._login, self._login_until = LoginShell(None), 0.0
        self._reading_login = asyncio.Lock()
        # Most tasks come from a few shells.
        self._parse = lru_cache(32)(lambda content: secrets.for_agents(json.loads(content)))
        for draft in list(self._folder.glob("*.draft")):  # the last hub died during a spawn
            self.settle(draft.stem)
        for partial_write in list(self._folder.glob(".*.new")):
            partial_write.unlink()
        # A watched command outlives the hub, and may print a key before its task's next turn.
        for task in tasks.unarchived():
            with contextlib.suppress(ZeroError):
                self.of(task.id)

    def of(self, task: str) -> dict[str, str]:
        """A task that has none kept, as after a restore, has the hub's."""
        path = self._path(task)
        try:
            return self._parse(path.read_bytes())
        except FileNotFoundError:
            return self._secrets.open_env
        except (OSError, ValueError, AttributeError):
            raise ZeroError(
                f"The task's environment, in {path}, cannot be read.",
                f"Run `zero resume {task}` in a shell that has the right one.",
            ) from None

    async def choose(
        self, shell: Mapping[str, str] | None, like: Task | None = None
    ) -> dict[str, str]:
        """That of the task that it is `like`, else of the local shell, else of the login shell."""
        if like:
            return self.of(like.id)
        given = shell or (await self.login_shell()).env or self._secrets.open_env
        return self._secrets.for_agents(without_marks(given))

    async def login_shell(self, *, fresh: bool = False) -> LoginShell:
        """A hub with no `SHELL`, as in a container, has none to read."""
        own = self._secrets.open_env
        async with self._reading_login:
            if own.get("SHELL") and (fresh or self._login_until < self._clock.now()):
                self._login = await asyncio.to_thread(read_login_shell, own)
                self._login_until = self._clock.now() + _LOGIN_LASTS_SECONDS
            return self._login

    def save(self, task: str, env: Mapping[str, str]) -> None:
        try:
            self._folder.mkdir(0o700, exist_ok=True)
            replace_file(self._path(task), json.dumps(env).encode())
        except OSError as error:
            raise ZeroError(
                f"Cannot keep the task's environment in {self._folder}: {error.strerror}.",
                "Check the folder and the disk.",
            ) from None

    async def refresh(self, task: Task, shell: Mapping[str, str]) -> bool:
        """Give a task, and the workers that share its environment, a shell's. Says if it is new."""
        old, new = self._readable(task.id), await self.choose(shell)
        if old == new:
            return False
        for each in self._tasks.team(task):
            if self._readable(each.id) == old:
                self.save(each.id, new)
        return True

    def settle(self, task: str) -> None:
        """Keep what was saved for a draft if that has become a task, and else remove it."""
        draft = self._folder / f"{task}.draft"
        with contextlib.suppress(FileNotFoundError):
            if task in self._tasks:
                draft.replace(self._folder / f"{task}.json")
            else:
                draft.unlink()

    def forget(self, task: str) -> None:
        (self._folder / f"{task}.json").unlink(missing_ok=True)

    def _readable(self, task: str) -> dict[str, str] | None:
        with contextlib.suppress(ZeroError):
            return self.of(task)
        return None

    def _path(self, task: str) -> Path:
        """A rule has an environment too, and is never a draft."""
        draft = self._folder / f"{task}.draft"
        unstored = task.startswith(TASK_PREFIX) and task not in self._tasks
        return draft if unstored or draft.exists() else draft.with_suffix(".json")
