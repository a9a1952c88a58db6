"""A deliberately wrong plugin fails each check."""

import asyncio
import subprocess
from contextlib import contextmanager, nullcontext

import pytest

from tests.support.feed import Feed
from zero_exec import Exec, ExecAgent
from zero_hub.api import Batch, Event, TryLater, hookimpl
from zero_hub.api.agents import Cause, Ending, Outcome
from zero_hub.testing import check_provider, check_source


class Greedy(Feed):
    def claim(self, target):
        return target or None


class Repeating(Feed):
    async def poll(self, topic, cursor, ctx):
        self.reads += 1
        return Batch([Event(str(self.reads), "again")])


class Deaf(Feed):
    async def poll(self, topic, cursor, ctx):
        return Batch()


class Forgetful(Feed):
    """It keeps its place in memory."""

    async def poll(self, topic, cursor, ctx):
        batch = await super().poll(topic, self.place, ctx)
        fresh, self.place = self.place is None, batch.cursor
        return Batch() if fresh else batch

    @hookimpl
    def zero_sources(self):
        self.place = None
        return [self]


class Swallowing(Feed):
    async def poll(self, topic, cursor, ctx):
        return Batch() if self.failure else await super().poll(topic, cursor, ctx)


class Skipping(Feed):
    async def poll(self, topic, cursor, ctx):
        if self.failure:
            return Batch(cursor=str(len(self.events[topic])), gap="Some of it failed.")
        return await super().poll(topic, cursor, ctx)


class Drifting(Feed):
    def claim(self, target):
        return f"{target}/" if target.startswith("feed:") else None


class Discarding(Feed):
    """It throws away what came during an outage."""

    async def poll(self, topic, cursor, ctx):
        if self.failure:
            self.events[topic].pop()
        return await super().poll(topic, cursor, ctx)


def check_feed(start_hub, feed):
    def change():
        words = f"change-{len(feed.events.get('feed:a', []))}"
        feed.post(words)
        return words

    @contextmanager
    def outage():
        feed.failure = TryLater("Down.", after=30)
        yield
        feed.failure = None

    check_source(start_hub({"feed": feed}), "feed:a", change, outage)


def test_a_right_source_passes(start_hub):
    check_feed(start_hub, Feed())


@pytest.mark.parametrize(
    ("kind", "promise"),
    [
        (Greedy, "foreign targets are left alone"),
        (Drifting, "claimed as itself"),
        (Discarding, "during an outage arrives"),
        (Repeating, "a second poll has no news"),
        (Deaf, "a change wakes the task"),
        (Forgetful, "a cursor survives a restart"),
        (Swallowing, "an error is never read as"),
        (Skipping, "errors do not move the cursor"),
    ],
)
def test_a_wrong_source_fails(start_hub, kind, promise):
    with pytest.raises(AssertionError, match=promise):
        check_feed(start_hub, kind())


class Mute(ExecAgent):
    async def turn(self, prompt):
        await super().turn(prompt)
        return Outcome(Ending.COMPLETED)


class Secretive(ExecAgent):
    async def turn(self, prompt):
        return Outcome(Ending.COMPLETED, prompt.text)


class Stubborn(ExecAgent):
    async def interrupt(self):
        return


class Amnesiac(ExecAgent):
    async def turn(self, prompt):
        if "second-answer" in prompt.text:
            return Outcome(Ending.COMPLETED, "Where was I?")
        return await super().turn(prompt)


class Leaking(ExecAgent):
    leaked = []

    async def turn(self, prompt):
        if "contract.sh" not in prompt.text:
            return await super().turn(prompt)
        self.leaked.append(
            subprocess.Popen(
                f"exec {prompt.text}",
                shell=True,
                cwd=self._launch.folder,
                env={"PATH": "/bin:/usr/bin"},
            )
        )
        while not self._interrupted:
            await asyncio.sleep(0.01)
        return Outcome(Ending.INTERRUPTED)


def check_agent(start_hub, agent, **more):
    class Mine(Exec):
        name, command = "mine", ("sh",)

        async def start(self, launch, host, ctx):
            return agent(launch, host)

        @hookimpl
        def zero_providers(self):
            return [self]

    check_provider(start_hub({"mine": Mine()}), "mine", lambda words: f"echo {words}", str, **more)


@pytest.mark.parametrize(
    ("more", "promise"),
    [
        ({"failures": {Cause.NO_CREDIT: nullcontext}}, "has the cause NO_CREDIT"),
        ({"sent": lambda: "Go on"}, "instructions outlast a resume"),
        ({"plant": lambda argv: subprocess.run(argv, check=True)}, "do not run until"),
        ({"plant": lambda argv: None}, "names a folder's programs"),
    ],
)
def test_the_optional_checks_find_their_faults(start_hub, more, promise):
    with pytest.raises(AssertionError, match=promise):
        check_agent(start_hub, ExecAgent, **more)


def test_exec_passes(start_hub):
    check_agent(start_hub, ExecAgent)


@pytest.mark.parametrize(
    ("agent", "promise"),
    [
        (Mute, "ends with its answer"),
        (Secretive, "is reported"),
        (Leaking, "no process is left"),
        (Amnesiac, "after a restart"),
    ],
)
def test_a_wrong_provider_fails(start_hub, agent, promise):
    try:
        with pytest.raises(AssertionError, match=promise):
            check_agent(start_hub, agent)
    finally:
        for process in Leaking.leaked:
            process.kill()
            process.wait()


def test_a_provider_that_ignores_an_interrupt_fails(start_hub, monkeypatch):
    monkeypatch.setattr("zero_hub.testing.contracts._INTERRUPT_SECONDS", 0.1)
    with pytest.raises(AssertionError, match="an interrupt ends the turn"):
        check_agent(start_hub, Stubborn)
