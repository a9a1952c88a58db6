"""All that a scripted agent can reach: git, `zero`, the writing half of `gh`, and the time."""

import asyncio
import re
import subprocess

from tests.support.git import git


class AgentTools:
    def __init__(self, hub, project, usage_limit):
        self._hub, self._project, self._usage_limit = hub, project, usage_limit
        self.now = hub.now
        self.asleep = {}
        """By task: until when, and how to wake it."""

    def limited_until(self):
        limit = self._usage_limit
        if self._hub.minute not in limit:
            return None
        self._project.mishaps["turns cut by the usage limit"] += 1
        return self._hub.dusk + limit.stop * 60

    async def sleep(self, task, minutes):
        loop, alarm = asyncio.get_running_loop(), asyncio.Event()
        until = self.now() // 60 * 60 + minutes * 60
        self.asleep[task] = until, lambda: loop.call_soon_threadsafe(alarm.set)
        try:
            await alarm.wait()
        finally:
            self.asleep.pop(task, None)

    def wake(self, task):
        if sleeper := self.asleep.pop(task, None):
            sleeper[1]()

    def wake_due(self):
        due = [task for task, (until, _) in list(self.asleep.items()) if until <= self.now()]
        for task in due:
            self.wake(task)
        return due

    def shell(self, command, launch):
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{self.now():.0f} +0000")
        return subprocess.run(
            ["sh", "-c", command],
            cwd=launch.folder,
            env={**launch.program.env, **dates},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ).stdout

    def push(self, command, launch):
        printed = self.shell(command, launch)
        self._project.pushed(git(launch.folder, "branch", "--show-current"))
        return printed

    def gh(self, command, launch):
        number = int(re.search(r"\d+", command)[0])
        if command.startswith("gh pr create"):
            return self._project.open_pull(git(launch.folder, "branch", "--show-current"), number)
        if command.startswith("gh pr edit"):
            return self._project.request_review(number, command.split()[-1])
        self._project.rerun(number)
        return f"Requested rerun (failed jobs) of run {number}"

    def zero(self, argv, launch):
        reply = self._hub.zero(*argv, task=launch.task, cwd=launch.folder)
        return reply.stdout + reply.stderr
