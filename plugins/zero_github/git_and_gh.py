"""Runs short `git` and `gh` commands for their output."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from zero_hub.api import ZeroError
from zero_hub.api.agents import Program, output_of

_SECONDS = 15
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")


async def output(env: Mapping[str, str], *argv: str) -> str:
    """What a program prints, or nothing if it is missing, fails or hangs."""
    try:
        return await asyncio.wait_for(output_of(Program(argv, env)), _SECONDS)
    except (ZeroError, TimeoutError):
        return ""


async def git(env: Mapping[str, str], folder: Path, *argv: str) -> str:
    kept = {name: value for name, value in env.items() if name not in _OTHER_REPOSITORY}
    # A partial clone would fetch what it lacks, with whatever command its settings name.
    return await output(kept | {"GIT_ALLOW_PROTOCOL": "none"}, "git", "-C", str(folder), *argv)
