"""Makes any program an agent: one process for each turn, text in and text out."""

from asyncio.subprocess import Process

from zero_hub.api import Context, Permission, hookimpl
from zero_hub.api.agents import (
    Agent,
    Ending,
    Host,
    Launch,
    Outcome,
    Program,
    Prompt,
    Provider,
    Said,
    communicate,
    describe_exit,
)


class ExecAgent(Agent):
    def __init__(self, launch: Launch, host: Host) -> None:
        self._launch = launch
        self._host = host
        self._process: Process | None = None
        self._interrupted = False

    async def turn(self, prompt: Prompt) -> Outcome:
        self._interrupted = False
        env = {"ZERO_INSTRUCTIONS": str(self._launch.instructions), "ZERO_DELIVERY": prompt.id}
        text = "\n".join([prompt.text, *(f"Attached image: {path}" for path in prompt.images)])
        self._process = process = await self._host.spawn(self._launch.program.command, env)
        if self._interrupted:
            await self._host.end(process)
        answer, errors = map(str.strip, await communicate(process, f"{text}\n"))
        self._process = None
        if answer:
            self._host.report(Said(answer))
        if self._interrupted:
            return Outcome(Ending.INTERRUPTED, answer)
        if code := process.returncode:
            return Outcome(Ending.FAILED, describe_exit("The program", code, errors))
        return Outcome(Ending.COMPLETED, answer)

    async def interrupt(self) -> None:
        self._interrupted = True
        if self._process is not None:
            await self._host.end(self._process)


class Exec(Provider):
    name = "exec"
    permissions = (Permission.UNRESTRICTED,)
    reports_calls = False
    takes_long_text = True

    async def start(self, launch: Launch, host: Host, ctx: Context) -> Agent:
        return ExecAgent(launch, host)

    async def check(self, program: Program, ctx: Context) -> str:
        return "ready; it has no permission system, so its tasks are unrestricted"


@hookimpl
def zero_providers() -> list[Provider]:
    return [Exec()]
