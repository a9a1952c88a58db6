"""Asks Claude Code for its version, sign-in and models, outside any task."""

import uuid

import msgspec

from zero_claude import sign_in
from zero_claude.launch_options import PROTOCOL
from zero_claude.parser import SIGN_IN
from zero_hub.api import InvalidInput, ZeroError
from zero_hub.api.agents import Child, Json, Model, Program, output_of, require_version, run_briefly

LOWEST = "2.1.248"
"""Before it, `@file` in other people's text sent that file to the model."""
_NO_AUTO = (
    "Claude Code has no auto mode with this model or these settings, so it asks before each edit "
    "and command. Choose another model, or `--permissions accept-edits`."
)


class _Status(msgspec.Struct, rename="camel"):
    logged_in: bool
    auth_method: str = ""


async def check(program: Program) -> str:
    name = f"Claude Code {await version(program)}"
    unset = sign_in.without_declined_key(program)
    program = Program(program.command, {**program.env, **unset})
    declined = "; the ANTHROPIC_API_KEY that you declined is not used" if unset else ""
    if sign_in.is_stored(program):
        return f"{name}, signed in; {sign_in.payer(program)}{declined}"
    said = await output_of(program, "auth", "status", check=False)  # there is no token to lose
    try:
        status = msgspec.json.decode(said, type=_Status)
    except msgspec.DecodeError:
        return f"{name}, which does not say whether it is signed in"
    if not status.logged_in:
        raise ZeroError(f"{name} is signed out{declined}.", SIGN_IN, code="signed_out")
    return f"{name}, signed in ({status.auth_method.replace('_', ' ')}){declined}"


async def version(program: Program) -> str:
    """Its version, unless that is too old."""
    found = (await output_of(program, "--version")).partition(" ")[0]
    require_version("Claude Code", found, LOWEST, "Run `claude update`.")
    return found


async def models(program: Program) -> list[Model]:
    return models_in(await _initialize(program))


async def auto_note(program: Program, model: str | None) -> str:
    chosen = [f"--model={model}"] if model else []
    reply = await _initialize(program, "--permission-mode=auto", *chosen)
    return auto_note_in(reply)


def auto_note_in(reply: Json) -> str:
    """What to say of a Claude Code that was asked for auto mode, from its reply to `initialize`."""
    mode = reply["response"].get("response", {}).get("current_permission_mode", "auto")
    return "" if mode == "auto" else _NO_AUTO


async def _initialize(program: Program, *options: str) -> Json:
    quiet = ["--strict-mcp-config", "--settings", '{"disableAllHooks":true}']
    async with run_briefly(sign_in.hidden_from(program), *PROTOCOL, *quiet, *options) as process:
        child = Child("Claude Code", process)
        child.send(control_request("initialize"))
        async for message in child.messages():
            if message.get("type") == "control_response":
                return message
        raise ZeroError(await child.ending())


def control_request(subtype: str, **fields: object) -> Json:
    request = {"subtype": subtype, **fields}
    return {"type": "control_request", "request_id": str(uuid.uuid4()), "request": request}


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
