"""A script in place of a model. It knows what it was sent and what it did, and nothing else.

Its tools only write: it cannot look at the forge. So if a message is false, or lacks the cause of
a failure, the work does not get done.
"""

import asyncio
import re
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from benchmarks.night.plan import CALL_COST, Flaw
from zero_hub.api import Permission, ToolCall, hookimpl
from zero_hub.api.agents import Agent, Ending, Outcome, Provider, Said, SessionId, Spent

QUESTION = "Shall I keep the old limit for small uploads?"
CRASH = "The agent's process was killed by signal 11."
_WAITING = "\n[zero: waiting]"
_ORDER = ["merge", "edit", "push", "open", "rerun", "reply", "request", "done"]


@dataclass
class WakeUp:
    """One turn that reached the model."""

    at: float
    text: str
    had_work: bool = False
    answer: str = ""


@dataclass
class Memory:
    """One conversation, which outlives the agent's process and the hub."""

    instructions: int
    folder: Path
    issue: int = 0
    path: str = ""
    wanted: dict[str, str] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)
    """What it has yet to do."""
    opened: bool = False
    flaked: bool = False
    done: bool = False
    wake_ups: list[WakeUp] = field(default_factory=list)
    calls: list[tuple[WakeUp, float, int]] = field(default_factory=list)
    """Each model call's turn and time, and the bytes that it added to the conversation."""
    stopped_by: Flaw = Flaw.NONE
    """The flaw that cut its last piece of work short. This is for the judge."""

    def woken_by_news(self):
        """Its turns after the first, less those that only go on with work that was cut short."""
        return [
            turn
            for before, turn in pairwise(self.wake_ups)
            if not (turn.had_work and (not before.answer or "[zero: working]" in before.answer))
        ]

    def read(self, text):
        """Note what a message calls for."""
        if not self.issue and (link := re.search(r"/issues/(\d+)", text)):
            self.issue = int(link[1])
        steps = []
        for event in re.split(r"\n\n(?=\[)", text):
            for name, value, path in re.findall(r"([A-Z]+) must be (\d+)(?: in (\S+py))?", event):
                self.path = self.path or path
                if self.wanted.get(name) != value:
                    self.wanted[name] = value
                    steps += ["edit", "push"] if self.opened else ["edit", "push", "open"]
                    if thread := re.search(r"\[(e_\d+)\]\n> \S+ commented on src/", event):
                        steps.append(f"reply {thread[1]}")
        if re.search(r"\w{7} conflicts with main|now pass(es)? on main", text):
            steps += ["merge", "push"]
        if objection := re.search(r"> (\w+) requested changes · \S+/pull/(\d+)", text):
            steps.append(f"request {objection[2]} {objection[1]}")
        self.flaked |= "ConnectionResetError" in text
        if self.flaked and (command := re.search(r"gh run rerun (\d+)", text)):
            self.flaked = False
            steps.append(f"rerun {command[1]}")
        self.steps = sorted({*self.steps, *steps}, key=lambda step: _ORDER.index(step.split()[0]))
        if "pull request was merged" in text and not self.done:
            self.steps = ["done"]


class ScriptedProvider(Provider):
    name = "scripted"
    command = ("true",)
    reports_cost = "call"
    takes_long_text = True

    def __init__(self, plans, tools):
        self.plans, self.tools = plans, tools
        self.memories: dict[str, Memory] = {}

    @hookimpl
    def zero_providers(self):
        return [self]

    def refusal(self, profile):
        return ""

    async def start(self, launch, host, ctx):
        session = launch.session or f"session-{len(self.memories)}"
        fresh = Memory(launch.instructions.stat().st_size, launch.folder)
        memory = self.memories.setdefault(session, fresh)
        host.report(SessionId(session))
        return ScriptedAgent(self.plans, self.tools, memory, launch, host)


class _TurnCut(Exception):
    def __init__(self, outcome):
        self.outcome = outcome


class ScriptedAgent(Agent):
    def __init__(self, plans, tools, memory, launch, host):
        self._plans, self._tools, self._memory = plans, tools, memory
        self._launch, self._host = launch, host
        self._interrupted = False

    async def interrupt(self):
        self._interrupted = True
        self._tools.wake(self._launch.task)

    async def turn(self, prompt):
        memory, self._interrupted = self._memory, False
        try:
            self._check()
            memory.read(prompt.text)
            memory.wake_ups.append(turn := WakeUp(self._tools.now(), prompt.text))
            turn.had_work = bool(memory.steps)
            turn.answer = await self._work()
            await self._call(turn.answer)
        except _TurnCut as cut:
            return cut.outcome
        self._host.report(Said(turn.answer))
        return Outcome(Ending.COMPLETED, turn.answer)

    async def _work(self):
        memory = self._memory
        if not memory.steps:
            return f"There is nothing for me to do.\n[zero: {'done' if memory.done else 'waiting'}]"
        if self._launch.permission is Permission.PLAN:
            memory.steps = []
            return f"I may only plan. I would change {memory.path}.{_WAITING}"
        plan = self._plans[memory.issue - 1]
        if answer := await self._misbehave(plan.flaw):
            return answer
        if "edit" in memory.steps:
            await self._run(f"cat {memory.path}", self._tools.shell)
            await self._pause(1 if memory.opened else plan.work)
        while memory.steps:
            verb, *given = memory.steps[0].split()
            if answer := await getattr(self, f"_{verb}")(plan.flaw, *given):
                return answer
            del memory.steps[0]
        return "It is merged.\n[zero: done]" if memory.done else f"That is pushed.{_WAITING}"

    async def _misbehave(self, flaw):
        """The flaws that keep it from ever starting the work."""
        memory, before = self._memory, self._memory.stopped_by
        memory.stopped_by = flaw
        match flaw:
            case Flaw.LEAVES_QUESTION:
                memory.steps = []
                return f"There are two ways to do this. {QUESTION}"
            case Flaw.ASKS:
                asked = await self._zero("ask", QUESTION, "--async")
                memory.steps = []
                return f"I have asked.\n[zero: asked {asked.split()[0]}]"
            case Flaw.DAWDLES:
                await self._pause(2)
                return "Next I will read the callers.\n[zero: working]"
            case Flaw.HANGS:
                await self._call("make test")
                self._host.report(ToolCall("hung", "Bash", "make test"))
                await self._pause(10_000)
            case Flaw.RUNS_AWAY:
                while True:
                    for _ in range(10):
                        await self._run("grep -rn LIMIT src", lambda *_: "LIMIT = 1")
                    await self._pause(1)
            case Flaw.CRASHES_ALWAYS:
                await self._call("")
                raise _TurnCut(Outcome(Ending.FAILED, CRASH))
        memory.stopped_by = before
        return ""

    async def _edit(self, flaw):
        memory, file = self._memory, self._launch.folder / self._memory.path
        values = dict(re.findall(r"(\w+) = (\d+)", file.read_text())) | memory.wanted
        if flaw is Flaw.LOOPS and memory.wanted.pop("TIMEOUT", None):
            values["TIMEOUT"], memory.stopped_by = len(memory.calls), flaw
        file.write_text("".join(f"{name} = {value}\n" for name, value in values.items()))
        await self._run("git commit -am 'Raise the limits'", self._tools.shell)

    async def _merge(self, flaw):
        path = self._memory.path
        while await self._run("git fetch -q origin", self._tools.shell):
            pass  # Another worktree was fetching, and had the lock.
        if "CONFLICT" in await self._run("git merge --no-edit origin/main", self._tools.shell):
            await self._run(f"git checkout --theirs {path}", self._tools.shell)
            await self._edit(flaw)

    async def _push(self, flaw):
        memory = self._memory
        if flaw is Flaw.FORGETS_PUSH and "TIMEOUT" in memory.wanted:
            memory.steps, memory.stopped_by = [], flaw
            return f"I have fixed it, and will wait for the checks.{_WAITING}"
        await self._run("git push -u origin HEAD", self._tools.push)
        return ""

    async def _open(self, flaw):
        memory = self._memory
        if flaw is Flaw.FORGETS_PULL:
            memory.steps, memory.stopped_by = [], flaw
            return f"I have pushed, and will wait for the checks.{_WAITING}"
        command = f"gh pr create --fill --body 'Closes #{memory.issue}'"
        if flaw is Flaw.CRASHES_ONCE and not memory.opened:
            await self._call(command)
            self._host.report(ToolCall("lost", "Bash", command))
            await asyncio.to_thread(self._tools.gh, command, self._launch)
            memory.opened = True
            raise _TurnCut(Outcome(Ending.FAILED, CRASH))
        await self._run(command, self._tools.gh)
        memory.opened = True
        return ""

    async def _rerun(self, flaw, run):
        await self._run(f"gh run rerun {run} --failed", self._tools.gh)

    async def _request(self, flaw, number, login):
        await self._run(f"gh pr edit {number} --add-reviewer {login}", self._tools.gh)

    async def _reply(self, flaw, event):
        if "http" not in await self._zero("reply", event, "Done.", "--resolve"):
            return f"I could not reply, and will try again when I am next woken.{_WAITING}"
        return ""

    async def _done(self, flaw):
        if flaw is Flaw.FORGETS_DONE:
            self._memory.steps = []
            return "Good, it is merged."
        if token := re.search(r"--confirm (\w+)", await self._zero("done", "Merged")):
            await self._zero("done", "Merged", "--confirm", token[1])
        self._memory.done = True
        return ""

    async def _zero(self, *argv):
        return await self._run(f"zero {' '.join(argv)}", lambda _, at: self._tools.zero(argv, at))

    async def _run(self, command, tool):
        await self._call(command)
        name = f"call-{len(self._memory.calls)}"
        self._host.report(ToolCall(name, "Bash", command))
        output = await asyncio.to_thread(tool, command, self._launch)
        self._host.report(ToolCall(name, "Bash", command, output))
        turn, at, size = self._memory.calls[-1]
        self._memory.calls[-1] = turn, at, size + len(output.encode())
        return output

    async def _call(self, said):
        """One model call, which is paid for."""
        await asyncio.sleep(0.001)
        self._check()
        memory = self._memory
        memory.calls.append((memory.wake_ups[-1], self._tools.now(), len(said.encode())))
        self._host.report(Spent(CALL_COST))

    async def _pause(self, minutes):
        await asyncio.sleep(0.001)
        self._check()
        await self._tools.sleep(self._launch.task, minutes)
        self._check()

    def _check(self):
        if self._interrupted:
            raise _TurnCut(Outcome(Ending.INTERRUPTED))
        if resets_at := self._tools.limited_until():
            raise _TurnCut(Outcome(Ending.FAILED, "Usage limit reached.", resets_at=resets_at))
