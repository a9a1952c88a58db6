"""Runs the command on an approved `zero run` card, at most once."""

import contextlib
import shutil
from asyncio.subprocess import STDOUT
from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from zero_hub import limits
from zero_hub.agents import processes
from zero_hub.agents.environments import TaskEnvironments
from zero_hub.agents.launches import LaunchBuilder
from zero_hub.agents.providers import Providers
from zero_hub.api import ZeroError, plain
from zero_hub.api.agents import communicate
from zero_hub.asks.allowed_prefixes import covers
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask, CommandResult
from zero_hub.background import BackgroundJobs
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.store.database import Store
from zero_hub.tasks.model import AllowedPrefix, Task
from zero_hub.tasks.repository import Tasks

_LOST = "The hub stopped while this was running. It was not run again: check what it had done."


@dataclass
class ApprovedCommands:
    """A run card's `about` is its folder, then the words of the prefix that it offers."""

    store: Store
    jobs: BackgroundJobs
    secrets: Secrets
    tasks: Tasks
    inbox: Inbox
    answers: AskAnswers
    providers: Providers
    launches: LaunchBuilder
    runs: processes.ProcessGroups
    environments: TaskEnvironments

    def __post_init__(self) -> None:
        self._runs: dict[str, str] = {}

    def recover(self) -> None:
        for ask in self.inbox.unsettled():
            with self.store.transaction():
                if ask.ran:
                    self._record_end(ask, CommandResult(1, _LOST))
                else:
                    self.start(ask)

    def allowed(self, task: Task, folder: str, command: str) -> bool:
        return any(a.folder == folder and covers(a.words, command) for a in task.allowances)

    async def stop(self, ask: Ask) -> bool:
        """End an ask's command, and say whether it was running."""
        run = self._runs.get(ask.id)
        if run:
            await self.runs.end(run)
        return run is not None

    def start(self, ask: Ask) -> None:
        """Run an approved command, once the transaction that has the approval commits."""
        if ask.task and ask.answer and ask.answer.always:
            prefix = AllowedPrefix(ask.about[0], ask.about[1:])
            self.tasks.update(ask.task, allowances=(*self.tasks[ask.task].allowances, prefix))
        self.store.after_commit(lambda: self.jobs.start(self._run(ask)))

    def _record_end(self, ask: Ask, result: CommandResult) -> None:
        self.answers.tell(self.inbox.save(msgspec.structs.replace(ask, ran=result)))

    def _variables(self, ask: Ask) -> Mapping[str, str]:
        """Those of the asker's agent, or for an asker that is no task, the hub's."""
        task = self.tasks.get(ask.task or "")
        if task is None:
            return self.secrets.open_env
        env = self.environments.of(task.id)
        with contextlib.suppress(ZeroError):  # its provider may have left the settings
            return self.providers.get(task.provider, env).program.env
        return env

    async def _run(self, ask: Ask) -> None:
        with self.store.transaction():  # recorded first, so that a crash cannot run it twice
            self.inbox.save(msgspec.structs.replace(ask, ran=CommandResult()))
            run = self._runs[ask.id] = self.runs.begin(ask.task)
        try:
            env = self.launches.environment(self._variables(ask), ask.task)
            shell = shutil.which("bash", path=env["PATH"]) or "/bin/sh"
            argv = [shell, "-c", "--", ask.card.code]
            with self.runs.starting():
                process = await processes.spawn(run, argv, ask.about[0], env, stderr=STDOUT)
                self.runs.started(run, process.pid)
            output, _ = await communicate(process, limit=limits.RUN_OUTPUT_BYTES)
            code = process.returncode or 0
            ran = CommandResult(
                code if code >= 0 else 128 - code, self.secrets.redact(plain(output))
            )
        except ZeroError as error:
            ran = CommandResult(127, str(error))
        finally:
            del self._runs[ask.id]
        with self.store.transaction():
            self.runs.remove(run)
            if ask.task is None or ask.task in self.tasks:  # a deleted task's asks went with it
                self._record_end(ask, ran)
