"""Asks Codex for its version, sign-in and models, outside any task."""

import contextlib
from collections.abc import AsyncIterator

from zero_codex.launch_options import INITIALIZE
from zero_codex.parser import SIGN_IN
from zero_hub.api import JsonRpcClient, ZeroError
from zero_hub.api.agents import Child, Model, Program, require_version, run_briefly

LOWEST = "0.170.0"


async def check(program: Program) -> str:
    async with app_server(program) as (version, rpc):
        status = await rpc.call("account/read", {})
    if account := status.get("account"):
        return f"Codex {version}, signed in ({account['type']})"
    if status.get("requiresOpenaiAuth"):
        raise ZeroError(f"Codex {version} is signed out.", SIGN_IN, code="signed_out")
    return f"Codex {version}, with a model provider that needs no sign-in"


async def models(program: Program) -> list[Model]:
    async with app_server(program) as (_, rpc):
        listed = await rpc.call("model/list", {"limit": 500})
    return [
        Model(
            each["model"],
            each.get("displayName", ""),
            tuple(e["reasoningEffort"] for e in each.get("supportedReasoningEfforts", ())),
            default=bool(each.get("isDefault")),
        )
        for each in listed["data"]
    ]


async def initialize(rpc: JsonRpcClient) -> str:
    """Shake hands with an app server, and return Codex's version unless that is too old."""
    hello = await rpc.call("initialize", INITIALIZE)
    rpc.notify("initialized")
    version = str(hello.get("userAgent", "")).partition("/")[2].partition(" ")[0]
    require_version("Codex", version, LOWEST, "Run `npm install -g @openai/codex`.")
    return version


@contextlib.asynccontextmanager
async def app_server(program: Program) -> AsyncIterator[tuple[str, JsonRpcClient]]:
    """Run an app server outside any task. Yields Codex's version and a client."""
    async with run_briefly(program, "app-server") as process:
        with Child("Codex", process).json_rpc() as rpc:
            yield await initialize(rpc), rpc
