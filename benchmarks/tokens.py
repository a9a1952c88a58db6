"""The bytes that Zero adds to each model request, beside the same CLI run directly.

Each CLI gets the same prompt in the same folder, once as a default task and once by its own
command for one prompt. What counts is the request's instructions, tools and messages, as compact
JSON. The model is a scripted one on loopback. Needs `make tools`.
"""

import json
import subprocess

from benchmarks.harness import report, scratch_hub
from tests.support import tools
from tests.support.model import Request, ScriptedModel
from zero_hub.testing import Daemon

TARGET = 8000
_PROMPT = "Hello"
_DIRECTLY = {
    "claude": ["-p"],
    "codex": ["exec"],
    "opencode": ["run"],
    "gemini": ["--skip-trust", "--yolo", "-p"],  # or it would offer no tool that asks
}
_COUNTED = ("system", "instructions", "tools", "messages", "input", "systemInstruction", "contents")


def size(request: Request) -> int:
    counted = [request.body[key] for key in _COUNTED if key in request.body]
    return len(json.dumps(counted, separators=(",", ":"), ensure_ascii=False).encode())


def first_requests(name: str, hub: Daemon, model: ScriptedModel) -> tuple[Request, Request]:
    """The CLI's first request as a task, and when it is run directly."""
    subprocess.run(["git", "init", "-q"], cwd=hub.folder, env=hub.env, check=True)
    hub.ok("wait", hub.ok("spawn", _PROMPT))
    as_task = model.request(1)
    settings = hub.settings["providers"][name]
    subprocess.run(
        [*settings["command"], *_DIRECTLY[name], _PROMPT],
        cwd=hub.folder,
        env={**hub.env, **settings["env"]},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
        timeout=120,
    )
    return as_task, model.requests[-1]


def run() -> None:
    for name in _DIRECTLY:
        what = f"{name}: bytes added to each request"
        if not (tools.BIN / name).exists():
            report(what, "skipped; run `make tools`")
            continue
        model = ScriptedModel()
        try:
            with scratch_hub() as hub:
                model.install(hub, name)
                ours, theirs = map(size, first_requests(name, hub, model))
        finally:
            model.close()
        figure = f"{ours - theirs:,} ({ours:,}, directly {theirs:,})"
        report(what, figure, f"{TARGET:,}", ours - theirs <= TARGET)
