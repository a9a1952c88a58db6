"""Asks Claude Code for its version, sign-in and models, outside any task."""

import asyncio

import msgspec

from zero_claude.launch_options import PROTOCOL
from zero_claude.parser import SIGN_IN
from zero_hub.api import InvalidInput, ZeroError
from zero_hub.api.agents import Child, Json, Model, Program, output_of, run_briefly


class _Status(msgspec.Struct, rename="camel"):
    logged_in: bool
    auth_method: str = ""


async def check(program: Program) -> str:
    version, said = await asyncio.gather(
        output_of(program, "--version"), output_of(program, "auth", "status", check=False)
    )
    name = f"Claude Code {version.partition(' ')[0]}"
    try:
        status = msgspec.json.decode(said, type=_Status)
    except msgspec.DecodeError:
        return f"{name}, which does not say whether it is signed in"
    if not status.logged_in:
        raise ZeroError(f"{name} is signed out.", SIGN_IN, code="signed_out")
    return f"{name}, signed in ({status.auth_method.replace('_', ' ')})"


async def models(program: Program) -> list[Model]:
    quiet = ("--strict-mcp-config", "--settings", '{"disableAllHooks":true}')
    async with run_briefly(program, *PROTOCOL, *quiet) as process:
        child = Child("Claude Code", process)
        request = {"subtype": "initialize"}
        child.send({"type": "control_request", "request_id": "1", "request": request})
        async for message in child.messages():
            if message.get("type") == "control_response":
                return models_in(message)
        raise ZeroError(await child.ending())


def models_in(reply: Json) -> list[Model]:
    """The models listed in the reply to `initialize`."""
    return [
        Model(
            each["value"],
            each.get("displayName", ""),
            tuple(each.get("supportedEffortLevels", ())),
            default=each["value"] == "default",
        )
        for each in reply["response"].get("response", {}).get("models", ())
    ]


def check_effort(effort: str | None, offered: list[Model]) -> None:
    """Refuse an unknown effort, which Claude Code would silently ignore."""
    known = dict.fromkeys(level for model in offered for level in model.efforts)
    if effort and known and effort not in known:
        raise InvalidInput(f"Claude Code has no effort {effort!r}.", f"It has {', '.join(known)}.")
