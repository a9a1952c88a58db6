"""Asks OpenCode for its version, sign-in and models, outside any task."""

import asyncio
import json
import re
import tempfile

from zero_hub.api import ZeroError
from zero_hub.api.agents import Model, Program, output_of, require_version
from zero_opencode.parser import SIGN_IN

LOWEST = "1.18.33"
_LISTED = re.compile(r"^(\S+/.+)\n(?=\{)", re.MULTILINE)


async def check(program: Program) -> str:
    version, offered = await asyncio.gather(output_of(program, "--version"), models(program))
    require_supported(version)
    # It has no signed-out state as such: each of its providers has a sign-in of its own, or none.
    providers = dict.fromkeys(model.id.partition("/")[0] for model in offered)
    if not providers:
        raise ZeroError(f"OpenCode {version} is signed out.", SIGN_IN, code="signed_out")
    return f"OpenCode {version}, with models from {', '.join(providers)}"


def require_supported(version: str) -> None:
    require_version("OpenCode", version, LOWEST, "Run `opencode upgrade`.")


async def models(program: Program) -> list[Model]:
    """It prints each model's name on a line, and then its details as JSON."""
    # It exits holding a lock in its state folder, which would stall the next start for a minute.
    with tempfile.TemporaryDirectory(prefix="zero-") as state:
        apart = Program(program.command, {**program.env, "XDG_STATE_HOME": state})
        text, decoder = await output_of(apart, "models", "--verbose"), json.JSONDecoder()
    found = [(each[1], decoder.raw_decode(text, each.end())[0]) for each in _LISTED.finditer(text)]
    return [Model(key, it.get("name", ""), tuple(it.get("variants") or ())) for key, it in found]
