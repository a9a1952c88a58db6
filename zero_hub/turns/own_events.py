"""Keeps what a task itself caused, such as its own comment, from waking it."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from zero_hub.api import Doings, ZeroError
from zero_hub.follows.events import Events, StoredEvent
from zero_hub.host.registry import Plugins
from zero_hub.mailbox.ask_answers import OUTSIDE_PREFIX
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate
from zero_hub.store.database import Store
from zero_hub.turns.task_doings import TaskDoings

_JUDGE_SECONDS = 5
_REPLY_SECONDS = 30


@dataclass
class OwnEventFilter:
    store: Store
    plugins: Plugins
    mailbox: Mailbox
    breaker: LoopBreaker
    events: Events
    doings: TaskDoings
    _replies: dict[asyncio.Future[None], str | None] = field(default_factory=dict)

    @contextlib.contextmanager
    def replying(self, task: str | None) -> Iterator[None]:
        """A poll can see a reply before its keys are known, so the task's screening waits."""
        ended = asyncio.get_running_loop().create_future()
        self._replies[ended] = task
        try:
            yield
        finally:
            del self._replies[ended]
            ended.set_result(None)

    async def screen(self, task: str) -> None:
        """Take out what the task itself caused.

        This waits until now because a poll can see a comment before the tool call that posted it
        has been reported.
        """
        seconds_left = defaultdict[str, float](lambda: _JUDGE_SECONDS)
        while messages := self.mailbox.unscreened(task):
            if replies := [ended for ended, whose in self._replies.items() if whose == task]:
                await asyncio.wait(replies, timeout=_REPLY_SECONDS)
            doings = self.doings.of(task)
            stored = self.events.get(message.event or 0 for message in messages)
            judged = [
                (m, await self._caused(task, stored[m.event or 0], doings, seconds_left))
                for m in messages
            ]
            with self.store.transaction():
                self.mailbox.screened(messages)
                for peer in {message.peer for message, own in judged if own is not False}:
                    self.breaker.posted(task, peer)
                for message, own in judged:
                    # Tasks post under the person's name, and may be answering one another.
                    if own is None or self.events.was_posted(None, stored[message.event or 0]):
                        self.mailbox.revise(message, cause="task")
                own_posts = [m for m, own in judged if own and m.fate is not Fate.REPLACED]
                self.mailbox.settle(own_posts, Fate.OWN)

    async def is_reply(self, stored: StoredEvent) -> bool:
        """Whether `zero reply` posted it, which the hub knows even if the source does not say."""
        if self._replies:
            await asyncio.wait(list(self._replies), timeout=_REPLY_SECONDS)
        return self.events.was_posted(None, stored)

    async def who_caused(self, stored: StoredEvent, tasks: list[str]) -> dict[str, bool]:
        """Those of the tasks that may have caused an event, each with whether that is sure."""
        if replies := [ended for ended, whose in self._replies.items() if whose in tasks]:
            await asyncio.wait(replies, timeout=_REPLY_SECONDS)
        seconds_left = defaultdict[str, float](lambda: _JUDGE_SECONDS)
        judged = {t: await self._caused(t, stored, self.doings.of(t), seconds_left) for t in tasks}
        return {task: bool(own) for task, own in judged.items() if own is not False}

    async def _caused(
        self, task: str, stored: StoredEvent, doings: Doings | None, seconds_left: dict[str, float]
    ) -> bool | None:
        """Each source has one allowance of time for all of its events."""
        if self.events.was_posted(task, stored):
            return True
        if task.startswith(OUTSIDE_PREFIX):  # The hub sees none of a named session's tool calls.
            return None
        given, began = self.plugins.sources.get(stored.source), time.monotonic()
        if not (doings and given and seconds_left[stored.source] > 0):
            return False
        try:
            return await given.plugin.run(
                lambda: given.value.made_by(stored.event, doings, given.plugin.context),
                seconds_left[stored.source],
            )
        except ZeroError:  # when unsure, deliver
            return False
        finally:
            seconds_left[stored.source] -= time.monotonic() - began
