"""A scratch home with an environment built from nothing, and ways to call `zero` in it."""

import json
import subprocess
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from zero_hub import client
from zero_hub.files import replace_file
from zero_hub.relay.calls import CapturedTerminal, Reply, call

T = TypeVar("T")
ZERO = str(Path(sysconfig.get_path("scripts"), "zero"))


def wait_for(found: Callable[[], T | None], seconds: float = 30) -> T:
    """Wait until `found` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    pause = 0.005
    while not (value := found()):
        if time.monotonic() > deadline:
            raise AssertionError(f"nothing came of {found} in {seconds:g} s")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


class Scratch:
    """`home` is the `ZERO_HOME`, `folder` is where calls are made, and `env` is all they get."""

    def __init__(self, root: Path, env: Mapping[str, str] | None = None) -> None:
        self.root = root
        self.home = root / "zero"
        self.folder = root / "work"
        for folder in (self.home, self.folder, root / "home", root / "tmp"):
            folder.mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(root / "home"),
            "TMPDIR": str(root / "tmp"),
            "ZERO_HOME": str(self.home),
            "LANG": "C.UTF-8",
            **(env or {}),
        }
        (self.home / "data").mkdir(exist_ok=True)
        (self.home / "data/install-suggested").touch()
        self.settings: dict[str, Any] = {}
        self.configure(wake={"settle_seconds": 0.05}, tasks={"keep_awake": False})

    def configure(self, **sections: Any) -> None:
        """Merge settings into `config.yaml`. The hub has them from its next call."""
        self.settings = _merged(self.settings, sections)
        replace_file(
            self.home / "config.yaml", json.dumps(self.settings, ensure_ascii=False).encode()
        )

    def zero(
        self,
        *argv: object,
        task: str | None = None,
        stdin: str | bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> Reply:
        """Run `zero ARGV...` without starting a process. With `task`, as that task would."""
        whole = {**self.env, **({"ZERO_TASK": task} if task else {}), **(env or {})}
        given = stdin.encode() if isinstance(stdin, str) else stdin
        caller = CapturedTerminal(whole, str(cwd or self.folder), given)
        return call([str(word) for word in argv], caller, client.run)

    def ok(self, *argv: object, **how: Any) -> str:
        """The output of a call that must succeed."""
        reply = self.zero(*argv, **how)
        assert reply.code == 0, reply
        return reply.stdout.strip()

    def fails(self, *argv: object, **how: Any) -> str:
        """The message of a call that must fail cleanly, with exit code 1."""
        reply = self.zero(*argv, **how)
        assert (reply.code, reply.stdout) == (1, ""), reply
        assert "This is a bug" not in reply.stderr, reply
        return reply.stderr

    def data(self, *argv: object, **how: Any) -> Any:
        """The `--json` data of a call that must succeed."""
        return json.loads(self.ok("--json", *argv, **how))["data"]

    def begin(self, *argv: object, **how: Any) -> Future[Reply]:
        """Start a call that blocks."""
        future: Future[Reply] = Future()
        thread = threading.Thread(
            target=lambda: future.set_result(self.zero(*argv, **how)), daemon=True
        )
        thread.start()
        return future

    def popen(
        self, *argv: object, env: Mapping[str, str] | None = None, **how: Any
    ) -> subprocess.Popen[str]:
        """Start the real `zero` executable, with pipes."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [ZERO, *map(str, argv)],
            env={**self.env, **(env or {})},
            text=True,
            **{"cwd": self.folder, **pipes, **how},
        )

    def row(self, task: str) -> Any:
        """A task as `zero tasks --json` shows it."""
        return next(row for row in self.data("tasks", "--all")["tasks"] if row["id"] == task)

    def next_ask(self) -> Any:
        """The newest open ask, waiting for one if need be."""
        return wait_for(lambda: [a for a in self.data("list")["asks"] if a["state"] == "open"])[-1]


def _merged(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    both = {k: _merged(old[k], v) for k, v in new.items() if isinstance(v, dict) and k in old}
    return {**old, **new, **both}
