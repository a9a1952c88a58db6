"""Starts the hub when a command needs it."""

import fcntl
import subprocess
import sys

from zero_hub.relay.connection import HubChannel, RelayError, connect
from zero_hub.relay.home import Home
from zero_hub.relay.terminal import RUN_MARKER


def start_for(argv: list[str], home: Home, env: dict[str, str]) -> HubChannel:
    """Start the hub if this call may, and connect. Callers take turns, so that one hub starts."""
    words = [word for word in argv if word != "--json"][:2]
    asked = words == ["hub", "start"]
    if words == ["hub", "status"] or (
        env.get("ZERO_NO_AUTOSTART", "") not in ("", "0") and not asked
    ):
        raise RelayError(
            "hub_not_running", "The hub is not running. Start it with `zero hub start`."
        )
    try:
        home.create()
        with open(home.start_lock, "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return connect(home) or _start(home, env)
    except OSError as error:
        raise RelayError(
            "hub_start_failed",
            f"Cannot use {home.root}: {error.strerror}. Set ZERO_HOME to a folder of your own.",
        ) from None


def _start(home: Home, env: dict[str, str]) -> HubChannel:
    inherited = {name: value for name, value in env.items() if name != RUN_MARKER}
    hub = subprocess.Popen(
        [sys.executable, "-P", "-m", "zero_hub.daemon", "--on-demand"],
        cwd="/",
        env=inherited | {"ZERO_HOME": home.root},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert hub.stdout
    with hub.stdout:  # the hub closes it when it is ready, or says why it will not be
        complaint = hub.stdout.read().decode(errors="replace").strip()
    if channel := connect(home):
        return channel
    raise RelayError("hub_start_failed", complaint or f"The hub did not start. See {home.log}.")
