"""Keeping a hub going for months."""

import asyncio
import os
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from zero_hub.api import Argument, Caller, InvalidInput, Result, ZeroError, command, one_line
from zero_hub.api.agents import communicate
from zero_hub.backups.backup import back_up, new_folder
from zero_hub.clock import Clock
from zero_hub.files import replace_file
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.lifecycle import Lifecycle
from zero_hub.relay.home import Home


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
    clock: Clock,
    folder: Annotated[
        str | None, Argument(help="A new folder. Default: one in the home's backups/.")
    ] = None,
) -> Result:
    """Back up the store, settings and plugins' data, without secrets, while the hub runs.

    No hub runs in the copy. `zero hub restore` brings it back.
    """
    target = caller.path(folder) if folder else new_folder(home, "manual", clock.now())
    real, root = target.resolve(), Path(home.root).resolve()
    misplaced = real.is_relative_to(root) and real.parent != Path(home.backups).resolve()
    if os.path.lexists(target) or misplaced:
        raise InvalidInput(
            f"{target} exists, or is inside the home.", "Name a new folder elsewhere."
        )
    left_out = await asyncio.to_thread(back_up, home, target)
    return Result({"path": target, "leftOut": left_out}, str(target))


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
