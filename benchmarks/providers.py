"""From `zero send` to the model's request, beside the same CLI driven directly.

The model is a scripted one on loopback. The direct runs have the hub's launch options, so both
sides start Zero's MCP server. `zero send` is called in this process, which leaves out the
command's own start. Each figure is the median difference within pairs of runs, with its 96%
interval; one that holds the target gives no verdict. Needs `make tools`.
"""

import json
import operator
import os
import shutil
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import httpx
import psutil

from benchmarks.harness import report, scratch_hub
from tests.support import clis, tools
from tests.support.git import git
from tests.support.model import ScriptedModel
from zero_claude import launch_options as claude
from zero_codex import launch_options as codex
from zero_hub.api import Permission
from zero_hub.api.agents import Launch, Program
from zero_hub.testing import Daemon, wait_for
from zero_opencode import launch_options as opencode

ROUNDS = 30
_FILES = 2_000
_OUTLIERS = 9  # of 30 differences, the middle 12 hold their true median 96 times in 100
TARGET_MS = 20


class Direct:
    """The least that a host must do. A turn starts the CLI if it is not running."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.process: Any = None

    def turn(self, text: str) -> None:
        raise NotImplementedError

    def start(self, argv: list[str], env: dict[str, str]) -> None:
        self.process = subprocess.Popen(
            argv,
            cwd=self.launch.folder,
            env={**self.launch.program.env, **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.communicate()
            self.process = None

    def talk(self, message: object, until: Callable[[Any], object]) -> Any:
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        return next(filter(until, map(json.loads, self.process.stdout)))


class Claude(Direct):
    def turn(self, text: str) -> None:
        if not self.process:
            self.start(claude.arguments(self.launch), claude.ENVIRONMENT)
        message = {"type": "user", "message": {"role": "user", "content": text}}
        result = self.talk(message, lambda m: m["type"] == "result")
        self.launch = replace(self.launch, session=result["session_id"])


class Codex(Direct):
    def turn(self, text: str) -> None:
        if not self.process:
            self.start([*self.launch.program.command, "app-server"], {})
            self.call("initialize", codex.INITIALIZE)
            old = self.launch.session and {"threadId": self.launch.session, "excludeTurns": True}
            new = {"developerInstructions": codex.instructions(self.launch, None)}
            method = "thread/resume" if old else "thread/start"
            opened = self.call(method, codex.thread(self.launch) | (old or new))
            self.launch = replace(self.launch, session=opened["thread"]["id"])
        params = {"threadId": self.launch.session, "input": [{"type": "text", "text": text}]}
        message = {"id": 2, "method": "turn/start", "params": params}
        self.talk(message, lambda m: m.get("method") == "turn/completed")

    def call(self, method: str, params: object) -> Any:
        message = {"id": 1, "method": method, "params": params}
        return self.talk(message, lambda m: m.get("id") == 1)["result"]


class OpenCode(Direct):
    def turn(self, text: str) -> None:
        if not self.process:
            argv = [*self.launch.program.command, *opencode.SERVE]
            sign_in = {"OPENCODE_SERVER_PASSWORD": "password"}
            self.start(argv, opencode.environment(self.launch) | sign_in)
            self.http = httpx.Client(
                base_url=self.process.stdout.readline().split()[-1].decode(),
                auth=("opencode", "password"),
                timeout=120,
                trust_env=False,
                verify=False,
            )
            pipes = (os.fdopen(os.dup(self.process.stdout.fileno()), "rb"), self.process.stdin)
            threading.Thread(target=_allow_all, args=pipes, daemon=True).start()
        if not self.launch.session:
            made = self.http.post("/session", json={"title": "Direct"}).json()
            self.launch = replace(self.launch, session=made["id"])
        body = {"parts": [{"type": "text", "text": text}]}
        self.http.post(f"/session/{self.launch.session}/message", json=body).raise_for_status()


def _allow_all(questions: IO[bytes], answers: IO[bytes]) -> None:
    """Zero's plugin in OpenCode asks its host before each model call."""
    with questions:
        for line in questions:
            if line.startswith(b"zero-profile "):
                asked = json.loads(line.partition(b" ")[2])
                answers.write(json.dumps({"id": asked["id"], "answer": ""}).encode() + b"\n")
                answers.flush()


DRIVERS = {"claude": Claude, "codex": Codex, "opencode": OpenCode}


def run() -> None:
    for name in clis.NAMES:
        if not (tools.BIN / name).exists():
            report(f"{name}: send to the model's request", "skipped; run `make tools`")
            continue
        model = ScriptedModel()
        try:
            with scratch_hub() as hub:
                _measure(name, hub, model)
        finally:
            model.close()


def _measure(name: str, hub: Daemon, model: ScriptedModel) -> None:
    model.install(hub, name)
    task = hub.ok("spawn", "Hello")
    hub.ok("wait", task)
    direct, daemon = DRIVERS[name](_launch(name, hub, task)), psutil.Process(hub.pid)

    def by_hub(text: str) -> None:
        before = len(model.requests)
        hub.ok("send", task, text)
        model.request(before + 1)  # a `wait` that began now would compete with the delivery
        hub.ok("wait", task)

    def until_stopped() -> None:
        direct.stop()
        wait_for(lambda: not daemon.children())

    def compare(how: str, between: Callable[[], object]) -> None:
        times: dict[Callable[[str], None], list[float]] = {by_hub: [], direct.turn: []}
        for number in range(ROUNDS):
            for send, taken in list(times.items())[:: 1 if number % 2 else -1]:
                between()
                count, start = len(model.requests), time.perf_counter()
                send(f"Message {count}.")
                taken.append((model.requests[count].at - start) * 1000)
        ours, theirs = map(statistics.median, times.values())
        added = sorted(map(operator.sub, *times.values()))
        least, most = added[_OUTLIERS], added[-1 - _OUTLIERS]
        figure = (
            f"{ours:.0f} ms, directly {theirs:.0f} ms: "
            f"{statistics.median(added):+.0f} ms ({least:+.0f} to {most:+.0f})"
        )
        met = None if least <= TARGET_MS < most else most <= TARGET_MS
        report(f"{name}: send to the model's request, {how}", figure, f"+{TARGET_MS} ms", met)

    try:
        direct.turn("Hello")
        compare("warm", lambda: time.sleep(0.15))  # the last turn's tidying ends
        with _edited_repository(hub.folder):
            by_hub("The first snapshot takes longer than the rest.")
            compare("warm, in a repository", lambda: time.sleep(0.15))
        hub.configure(tasks={"idle_minutes": 0.001})
        by_hub("From now on the agent is stopped after each turn.")
        compare("resumed", until_stopped)
    finally:
        direct.stop()


@contextmanager
def _edited_repository(folder: Path) -> Iterator[None]:
    """For a while the folder is a repository, so each turn waits for a snapshot of its files."""
    source = folder / "src"
    source.mkdir()
    for number in range(_FILES):
        (file := source / f"{number}.py").write_text(f"number = {number}\n")
        os.utime(file, (1e9, 1e9))  # git reads again any file that is as new as the index
    for argv in (["init"], ["add", "src"], ["commit", "-m", "Start"]):
        git(folder, *argv)
    (source / "0.py").write_text("edited = True\n")
    yield
    shutil.rmtree(folder / ".git")
    shutil.rmtree(source)


def _launch(name: str, hub: Daemon, task: str) -> Launch:
    settings = hub.settings["providers"][name]
    env = {**hub.env, **settings["env"], "ZERO_TASK": task}
    commands = hub.data("commands")["commands"]
    return Launch(
        task,
        Program(tuple(settings["command"]), env),
        hub.folder,
        Permission.AUTO,
        hub.home / "data" / "instructions.md",
        hub.root / "tmp",
        mcp=(str(hub.home / "data" / "bin" / "zero"), "mcp", "--task"),
        harmless=tuple(each["name"] for each in commands if each["effect"] in ("read", "write")),
    )
