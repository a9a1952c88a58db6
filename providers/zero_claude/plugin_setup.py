"""Installs Zero's plugin with Claude Code's own commands, from a marketplace of one plugin."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

from zero_claude import sign_in
from zero_claude.launch_options import PLUGIN
from zero_hub.api.agents import Json, Program, output_of

_MARKETPLACE = "zero-hub"
_ID = f"zero@{_MARKETPLACE}"


async def install(program: Program, server: Program, place: Path) -> str:
    if not program.installed:
        return "skipped: Claude Code is not installed"
    write(place)
    entry = {"command": server.command[0], "args": server.command[1:], "env": dict(server.env)}
    _save(place / "zero/.mcp.json", {"mcpServers": {"zero": entry}})
    await _plugin(program, "marketplace", "add", str(place))
    await _plugin(program, "install", _ID)
    return f"installed the plugin {_ID}, which a new session loads"


async def uninstall(program: Program) -> str:
    if not program.installed:
        return "skipped: Claude Code is not installed"
    listed = json.loads(await _plugin(program, "marketplace", "list", "--json"))
    if not any(each.get("name") == _MARKETPLACE for each in listed):
        return "nothing to remove"
    await _plugin(program, "uninstall", _ID, check=False)  # they may have done so
    await _plugin(program, "marketplace", "remove", _MARKETPLACE)
    return f"removed the plugin {_ID}"


def write(place: Path) -> None:
    """Claude Code loads a local plugin in place, so writing it again is how it is updated."""
    shutil.copytree(PLUGIN, place / "zero", copy_function=shutil.copyfile, dirs_exist_ok=True)
    manifest = place / "zero/.claude-plugin/plugin.json"
    about = json.loads(manifest.read_bytes()) | {"version": version("zero-hub")}
    _save(manifest, about)
    listing = {"name": "zero", "source": "./zero", "description": about["description"]}
    marketplace = {
        "name": _MARKETPLACE,
        "description": "The plugin of the Zero Hub on this machine.",
        "owner": about["author"],
        "plugins": [listing],
    }
    _save(place / ".claude-plugin/marketplace.json", marketplace)


async def _plugin(program: Program, *arguments: str, check: bool = True) -> str:
    return await output_of(sign_in.hidden_from(program), "plugin", *arguments, check=check)


def _save(path: Path, content: Json) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content, indent=2) + "\n")
