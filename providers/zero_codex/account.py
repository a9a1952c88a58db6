"""What Codex says of itself outside a task: version, sign-in and models."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

from zero_codex.launch_options import INITIALIZE
from zero_codex.parser import SIGN_IN, result_of
from zero_hub.api import ZeroError
from zero_hub.api.agents import Child, Json, Model, Program, run_briefly

Inquire = Callable[[str, Json], Awaitable[Json]]


async def check(program: Program) -> str:
    version, status = await _inquire(program, "account/read", {})
    if account := status.get("account"):
        return f"Codex {version}, signed in ({account['type']})"
    if status.get("requiresOpenaiAuth"):
        raise ZeroError(f"Codex {version} is signed out.", SIGN_IN, code="signed_out")
    return f"Codex {version}, with a model provider that needs no sign-in"


async def models(program: Program) -> list[Model]:
    _, listed = await _inquire(program, "model/list", {"limit": 500})
    return [
        Model(
            each["model"],
            each.get("displayName", ""),
            tuple(e["reasoningEffort"] for e in each.get("supportedReasoningEfforts", ())),
            default=bool(each.get("isDefault")),
        )
        for each in listed["data"]
    ]


async def _inquire(program: Program, method: str, params: Json) -> tuple[str, Json]:
    """Codex's version, and its answer to one request."""
    async with inquiry(program) as (version, ask):
        return version, await ask(method, params)


@contextlib.asynccontextmanager
async def inquiry(program: Program) -> AsyncIterator[tuple[str, Inquire]]:
    """Codex's version, and a function that makes one request at a time."""
    async with run_briefly(program, "app-server") as process:
        child = Child("Codex", process)
        messages = child.messages()

        async def ask(method: str, params: Json) -> Json:
            child.send({"id": method, "method": method, "params": params})
            async for message in messages:
                if message.get("id") == method:
                    return result_of(message)
            raise ZeroError(await child.ending())

        hello = await ask("initialize", INITIALIZE)
        child.send({"method": "initialized"})
        yield hello["userAgent"].partition("/")[2].partition(" ")[0], ask
