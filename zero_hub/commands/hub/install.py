"""Keeping a hub going for months."""

import asyncio
import os
import sqlite3
import time
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from zero_hub.api import Argument, Caller, InvalidInput, Result, ZeroError, command, one_line
from zero_hub.api.agents import communicate
from zero_hub.files import replace_file
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.lifecycle import Lifecycle
from zero_hub.relay.home import Home
from zero_hub.store.backup import back_up


@command("hub install")
async def install(home: Home, plugins: Plugins, secrets: Secrets, lifecycle: Lifecycle) -> Result:
    """Have the hub start at login, and again if it crashes: a systemd unit or a launchd agent."""
    from zero_hub.commands.hub.service_units import unit_for

    unit = unit_for(home, secrets.open_env)
    unit.path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(unit.path, unit.content, 0o644)
    try:
        for argv in unit.enable:
            await _manage(argv, secrets.open_env)
    except ZeroError:
        unit.path.unlink()
        raise
    lifecycle.on_demand = False
    Path(home.install_suggested).touch()
    passing = [(name, variable) for name in plugins.secrets if (variable := secrets.variable(name))]
    return Result(
        {"path": unit.path},
        f"Installed {unit.path}. The hub now comes back after a crash or a reboot.",
        warnings=[
            f"Then it has {variable} only if your login shell sets it. See `zero auth {name}`."
            for name, variable in passing
        ],
    )


@command("hub uninstall")
async def uninstall(home: Home, secrets: Secrets) -> Result:
    """Undo `zero hub install`. The hub that is running goes on."""
    from zero_hub.commands.hub.service_units import unit_for

    unit = unit_for(home, secrets.open_env)
    if not unit.path.exists():
        return Result({"removed": None}, "The hub is not installed as a service.")
    for argv in unit.disable:
        await _manage(argv, secrets.open_env)
    unit.path.unlink()
    return Result({"removed": unit.path}, f"Removed {unit.path}.")


@command("hub backup")
async def backup(
    caller: Caller,
    home: Home,
    folder: Annotated[
        str | None, Argument(help="A new folder. Default: zero-backup-DATE here.")
    ] = None,
) -> Result:
    """Copy the store, settings and plugins' data, without tokens, while the hub runs.

    The copy is itself a home: to restore it, stop the hub and put it in the place of ZERO_HOME.
    """
    target = caller.path(folder or time.strftime("zero-backup-%Y%m%d-%H%M%S"))
    if os.path.lexists(target) or target.resolve().is_relative_to(Path(home.root).resolve()):
        raise InvalidInput(
            f"{target} exists, or is inside the home.", "Name a new folder elsewhere."
        )
    try:
        await asyncio.to_thread(back_up, home, target)
    except (OSError, sqlite3.Error) as error:
        raise ZeroError(f"Cannot write {target}: {one_line(str(error))}.") from None
    return Result({"path": target}, str(target))


async def _manage(argv: list[str], env: Mapping[str, str]) -> None:
    try:
        process = await asyncio.create_subprocess_exec(
            *argv, env=env, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT
        )
        said, _ = await communicate(process)
        if not process.returncode:
            return
    except OSError as error:
        said = str(error.strerror)
    raise ZeroError(
        f"`{' '.join(argv)}` failed: {one_line(said).rstrip('.')}.",
        "With no service manager for your user, run `zero hub start` from your login profile.",
    )
