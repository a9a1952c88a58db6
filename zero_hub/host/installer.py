"""Installs and removes the plugins of one home."""

import asyncio
import glob
import re
import shutil
import sys
import tempfile
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from collections.abc import Mapping
from importlib.metadata import Distribution, distributions
from pathlib import Path

from zero_hub.api import InvalidInput, NotFound, ZeroError, one_line
from zero_hub.api.agents import communicate
from zero_hub.files import replace_file
from zero_hub.host.loader import GROUP, files_folder
from zero_hub.relay.home import Home
from zero_hub.relay.local_commands import CLIENT_GROUP
from zero_hub.relay.plugin_packages import import_folders, packages_folder

_PIP_SECONDS = 900


def install_file(home: Home, path: Path, content: bytes | None) -> list[str]:
    """With no `content` it makes a link to the file, in place of a copy."""
    name, installed = path.name, files_folder(home) / path.name
    if not re.fullmatch(r"[^\W_][\w-]*\.py", name):
        raise InvalidInput(
            f"{one_line(name, 60)!r} cannot name a plugin.",
            "Give the file a name like my_tracker.py, or install the folder of its package.",
        )
    files_folder(home).mkdir(exist_ok=True)
    if content is None:
        if installed.resolve() != path.resolve():
            installed.unlink(missing_ok=True)
            installed.symlink_to(path)
    else:
        if installed.is_symlink():  # or the copy would be written over the author's own file
            installed.unlink()
        replace_file(installed, content)
    return [path.stem]


async def install_package(
    home: Home, requirement: str, env: Mapping[str, str], *, editable: bool = False
) -> list[str]:
    """Install into a folder of its own, and give the names of its plugins.

    It goes in under a hidden name, so that a failure leaves what was there before.
    """
    root = Path(packages_folder(home))
    root.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".new-", dir=root) as scratch:
        prefix, pins = Path(scratch, "prefix"), Path(scratch, "constraints.txt")
        # Else pip would replace one of the hub's own packages to suit the plugin.
        own = distributions(path=[entry for entry in sys.path if not entry.startswith(str(root))])
        pins.write_text("\n".join({d.name: f"{d.name}=={d.version}" for d in own}.values()))
        wanted = ["--editable" if editable else "--", requirement]
        await _pip(["--prefix", str(prefix), "-c", str(pins), *wanted], env)
        asked = [
            dist for dist in _distributions_in(prefix) if dist.read_text("REQUESTED") is not None
        ]
        names = [name for dist in asked for name in _plugin_names(dist)]
        if not names:
            raise InvalidInput(
                f"{one_line(requirement, 100)} gives no new Zero Hub plugin, so it was not kept.",
                f"A plugin has an entry point in the group `{GROUP}`.",
            )
        target = root / re.sub(r"[-_.]+", "-", asked[0].name).lower()
        if target.exists():
            target.rename(Path(scratch, "old"))
        prefix.rename(target)
    return names


def uninstall(home: Home, name: str) -> None:
    """Remove a plugin by its name or its package's. Its follows, settings and data stay."""
    for file in files_folder(home).glob("*.py"):
        if name in (file.stem, file.name):
            return file.unlink()
    for prefix in Path(packages_folder(home)).glob("[!.]*"):
        if name == prefix.name or any(
            name in _plugin_names(dist) for dist in _distributions_in(prefix)
        ):
            return shutil.rmtree(prefix)
    raise NotFound(
        f"No plugin {one_line(name, 60)!r} was installed with `zero plugin install`.",
        "`zero plugin list` names them. A built-in one cannot be removed; for one that pip, pipx "
        "or uv put beside Zero Hub, use that tool.",
    )


def _distributions_in(prefix: Path) -> list[Distribution]:
    return list(distributions(path=import_folders(glob.escape(str(prefix)))))


def _plugin_names(dist: Distribution) -> list[str]:
    return [point.name for point in dist.entry_points if point.group in (GROUP, CLIENT_GROUP)]


async def _pip(arguments: list[str], env: Mapping[str, str]) -> None:
    quiet = ["--disable-pip-version-check", "--no-input", "--no-warn-script-location", "-q"]
    pip = await asyncio.create_subprocess_exec(
        *(sys.executable, "-Pm", "pip", "install", *quiet, *arguments),
        env=env,
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=STDOUT,
    )
    try:
        output, _ = await asyncio.wait_for(communicate(pip), _PIP_SECONDS)
    except TimeoutError:
        raise ZeroError("pip took more than 15 minutes. Nothing was changed.") from None
    finally:
        if pip.returncode is None:
            pip.kill()
    if pip.returncode:
        said = "\n".join(output.strip().splitlines()[-12:])
        raise ZeroError(f"pip could not install it, and nothing was changed:\n{said}")
