"""An agent that records its turns, and answers as a test tells it to."""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import dataclass

from zero_hub.api import Context, hookimpl
from zero_hub.api.agents import (
    Agent,
    Ending,
    Host,
    Launch,
    Outcome,
    Profile,
    Prompt,
    Provider,
    Said,
    SessionId,
)
from zero_hub.testing.scratch import wait_for


@dataclass(frozen=True)
class Turn:
    """One turn that the recording agent was given. `host` lets a test report as the agent."""

    task: str
    prompt: Prompt
    launch: Launch
    host: Host

    @property
    def text(self) -> str:
        """What the agent was told."""
        return self.prompt.text


class Recorder(Provider):
    """The provider `recorder`.

    `script` gives each turn's answer or `Outcome`. It runs on a thread of its own, so it may
    call `zero`. `started` counts its agents, and `steered` has the messages added to their turns.
    """

    name = "recorder"
    command = ("true",)
    reports_cost = "call"
    takes_long_text = True

    def __init__(self) -> None:
        self.script: Callable[[Turn], str | Outcome] = lambda turn: "ok\n[zero: waiting]"
        self.started = 0
        self.steered: list[str] = []
        self._turns: list[Turn] = []
        self._gate = threading.Event()
        self._gate.set()

    def turns(self, task: str) -> list[Turn]:
        """The turns that have begun."""
        return [turn for turn in self._turns if turn.task == task]

    def turn(self, task: str, number: int) -> Turn:
        """Wait for a task's turn, counting from 1, to begin."""
        return wait_for(lambda: self.turns(task)[number - 1 :])[0]

    def hold(self) -> None:
        """Keep turns from ending until `release`."""
        self._gate.clear()

    def release(self) -> None:
        """Let the held turns end."""
        self._gate.set()

    async def start(self, launch: Launch, host: Host, ctx: Context) -> Agent:
        """Start a recording agent. Any session can be resumed."""
        self.started += 1
        host.report(SessionId(launch.session or f"session-{launch.task}"))
        return _Recording(self, launch, host)

    def refusal(self, profile: Profile) -> str:
        """Accept any profile, since this agent uses no tools."""
        return ""

    @hookimpl
    def zero_providers(self) -> list[Provider]:
        """Register this provider, so that a `Recorder` can be loaded as a plugin."""
        return [self]

    async def play(self, turn: Turn) -> Outcome:
        """Record a turn, and answer it with `script`."""
        self._turns.append(turn)
        while not self._gate.is_set():
            await asyncio.sleep(0.005)
        answer = await asyncio.to_thread(self.script, turn)
        if isinstance(answer, Outcome):
            return answer
        turn.host.report(Said(answer))
        return Outcome(Ending.COMPLETED, answer)


class _Recording(Agent):
    def __init__(self, recorder: Recorder, launch: Launch, host: Host) -> None:
        self._recorder = recorder
        self._launch = launch
        self._host = host
        self._interrupted = asyncio.Event()

    async def turn(self, prompt: Prompt) -> Outcome:
        self._interrupted.clear()
        turn = Turn(self._launch.task, prompt, self._launch, self._host)
        playing = asyncio.create_task(self._recorder.play(turn))
        stopping = asyncio.create_task(self._interrupted.wait())
        try:
            await asyncio.wait([playing, stopping], return_when=asyncio.FIRST_COMPLETED)
            return playing.result() if playing.done() else Outcome(Ending.INTERRUPTED)
        finally:
            playing.cancel()
            stopping.cancel()

    async def interrupt(self) -> None:
        self._interrupted.set()

    async def steer(self, text: str) -> None:
        self._recorder.steered.append(text)
