"""Terminals for agents: a tmux server for each, which is one of the task's processes."""

import asyncio
import os
import re
import shlex
import shutil
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from zero_hub.agents import processes
from zero_hub.api import ZeroError, one_line, plain
from zero_hub.api.agents import Screen, communicate
from zero_hub.files import replace_file

SOCKET = "terminal.sock"
"""Always used from the task's private folder, whose whole path may be too long for a socket."""
_LAST_LINES = "terminal.last"
_OLDEST_TMUX = (3, 2)
_REMIND_SECONDS = 1.0
_INSTALL = "Install tmux 3.2 or later: `brew install tmux` or `apt install tmux`."
_SETTINGS = f"""
set -g prefix None
unbind -a -T prefix
bind -n C-] detach-client
set -g default-terminal screen-256color
set -g escape-time 10
set -g focus-events on
set -g history-limit 10000
set -g mouse on
set -g remain-on-exit on
set -g status-style reverse
set -g status-left " Zero: #S "
set -g status-left-length 40
set -g status-right "Ctrl-] detaches "
set -g window-status-current-format ""
set-hook -g pane-died {{
  capture-pane -J -S -40
  save-buffer "#{{session_path}}/{_LAST_LINES}"
  set -g exit-empty on
  kill-session
}}
"""
# Without TMUX, the agent's own tmux commands do not come to this server. tmux drops what it has
# not read when a pane's process dies, so that outlives the terminal: tmux then reads to the end,
# and hangs up on it.
_SCRIPT = """
unset TMUX TMUX_PANE
trap : INT QUIT
exec 3>&2 2>/dev/null
(exec 2>&3 3>&-; cd {folder} && exec {command})
exec sleep 2 </dev/null >/dev/null 3>&-
"""


async def find_tmux(env: Mapping[str, str]) -> str:
    found = shutil.which("tmux", path=env.get("PATH"))
    if found is None:
        raise ZeroError("A terminal agent needs tmux, which is not on the PATH.", _INSTALL)
    said, _ = await communicate(
        await asyncio.create_subprocess_exec(found, "-V", stdin=DEVNULL, stdout=PIPE, env=env)
    )
    version = re.search(r"(\d+)\.(\d+)", said)
    if version and tuple(map(int, version.groups())) < _OLDEST_TMUX:
        raise ZeroError(f"{one_line(said)} is too old for a terminal agent.", _INSTALL)
    return found


class Tmux(Screen):
    def __init__(self, tmux: str, place: Path, env: Mapping[str, str], server: Process) -> None:
        self.path = tmux
        self.server = server
        self._place = place
        self._env = env

    @classmethod
    async def serve(cls, run: str, place: Path, env: Mapping[str, str]) -> "Tmux":
        """Start a server that reads none of the person's tmux settings, and stays our child."""
        tmux = await find_tmux(env)
        for left in (SOCKET, _LAST_LINES):
            (place / left).unlink(missing_ok=True)
        replace_file(place / "terminal.conf", _SETTINGS.encode())
        argv = [tmux, "-u", "-S", SOCKET, "-f", "terminal.conf", "-D"]
        return cls(tmux, place, env, await processes.spawn(run, argv, str(place), env))

    async def show(self, name: str, argv: Sequence[str], folder: Path) -> None:
        # From a file, since tmux limits a command's length and reads `;` and `#` in it.
        script = _SCRIPT.format(folder=shlex.quote(str(folder)), command=shlex.join(argv))
        replace_file(self._place / "terminal.sh", script.encode())
        start = ("new-session", "-d", "-s", name, "-x", "120", "-y", "40", "/bin/sh", "terminal.sh")
        while self.server.returncode is None:
            if (self._place / SOCKET).exists() and await self._tmux(*start) is not None:
                return
            await asyncio.sleep(0.02)
        raise ZeroError(f"tmux did not start: {one_line((await communicate(self.server))[1])}")

    async def type(self, text: str) -> None:
        await self._tmux("load-buffer", "-", ";", "paste-buffer", "-d", text=one_line(text, 1000))

    async def paste(self, text: str) -> None:
        # With an escape in it, text could end the paste and go on as keys.
        await self._tmux("load-buffer", "-", ";", "paste-buffer", "-dpr", text=plain(text))

    async def press(self, key: str) -> None:
        # Keys go to tmux's own scroll mode while the person has it on.
        await self._tmux("copy-mode", "-q", ";", "send-keys", key)

    async def lines(self) -> list[str]:
        return (await self._tmux("capture-pane", "-pe") or "").splitlines()

    async def ended(self) -> str:
        while self.server.returncode is None:
            # A tmux built with utempter, as Debian's is, can miss the signal of its pane's death,
            # and then never runs `pane-died`. Another signal makes it look.
            with suppress(ProcessLookupError):
                os.kill(self.server.pid, signal.SIGCHLD)
            with suppress(TimeoutError):
                await asyncio.wait_for(self.server.wait(), _REMIND_SECONDS)
        last = self._place / _LAST_LINES
        shown = last.read_text(errors="replace").splitlines() if last.exists() else []
        kept = [line for line in shown if line.strip() and not line.startswith("Pane is dead")]
        return one_line(" ".join(kept[-5:]), 400)

    async def _tmux(self, *argv: str, text: str = "") -> str | None:
        """The command's output, or None if it failed. `-N` keeps it from starting a server."""
        client = await asyncio.create_subprocess_exec(
            *(self.path, "-uN", "-S", SOCKET, *argv),
            cwd=self._place,
            env=self._env,
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
        )
        try:
            output, _ = await client.communicate(text.encode())
        except asyncio.CancelledError:
            with suppress(ProcessLookupError):
                client.kill()
            await client.wait()
            raise
        return None if client.returncode else output.decode(errors="replace")
