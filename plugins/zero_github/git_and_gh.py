"""Runs short `git` and `gh` commands for their output."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from zero_hub.api import GIT_LOCATION_VARIABLES, ZeroError
from zero_hub.api.agents import Program, output_of

_SECONDS = 15


async def output(env: Mapping[str, str], *argv: str) -> str:
    """What a program prints, or nothing if it is missing, fails or hangs."""
    try:
        return await asyncio.wait_for(output_of(Program(argv, env)), _SECONDS)
    except (ZeroError, TimeoutError):
        return ""


async def git(env: Mapping[str, str], folder: Path, *argv: str) -> str:
    kept = {name: value for name, value in env.items() if name not in GIT_LOCATION_VARIABLES}
    # A partial clone would fetch what it lacks, with whatever command its settings name.
    return await output(kept | {"GIT_ALLOW_PROTOCOL": "none"}, "git", "-C", str(folder), *argv)
