"""What a service manager needs to start the hub at login."""

import hashlib
import os
import plistlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from zero_hub.relay.home import Home

_COMMAND = [sys.executable, "-P", "-m", "zero_hub.daemon", "--service"]


@dataclass(frozen=True)
class Unit:
    path: Path
    content: bytes
    enable: list[list[str]]
    disable: list[list[str]]
    """These leave a running hub as it is."""


def unit_for(home: Home, env: Mapping[str, str], platform: str = sys.platform) -> Unit:
    person = Path(env.get("HOME") or Path.home())
    name = "zero-hub"
    if Path(home.root) != person / ".zero":
        name += f"-{hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]}"
    if platform == "darwin":
        return _launchd(home, name, person / "Library/LaunchAgents")
    return _systemd(home, name, Path(env.get("XDG_CONFIG_HOME") or person / ".config"))


def _systemd(home: Home, name: str, config: Path) -> Unit:
    def quoted(text: str) -> str:
        escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        return f'"{escaped.replace("%", "%%")}"'

    content = f"""[Unit]
Description=Zero Hub

[Service]
ExecStart={" ".join(map(quoted, _COMMAND))}
Environment={quoted(f"ZERO_HOME={home.root}")}
Restart=on-failure
RestartSec=5
# The hub ends its agents itself, and watched commands are meant to outlive it.
KillMode=process

[Install]
WantedBy=default.target
"""
    service, control = f"{name}.service", ["systemctl", "--user"]
    return Unit(
        config / "systemd/user" / service,
        content.encode(),
        [[*control, "daemon-reload"], [*control, "enable", "--now", service]],
        [[*control, "disable", service]],
    )


def _launchd(home: Home, name: str, agents: Path) -> Unit:
    content = {
        "Label": name,
        "ProgramArguments": _COMMAND,
        "EnvironmentVariables": {"ZERO_HOME": home.root},
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "AbandonProcessGroup": True,
    }
    path = agents / f"{name}.plist"
    return Unit(path, plistlib.dumps(content), [["launchctl", "load", "-w", str(path)]], [])
