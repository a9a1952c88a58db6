"""`zero mcp`: the time until an agent has its tools, its memory, and a call beside the CLI's."""

import json
import subprocess
import sys
from typing import Any

from benchmarks.harness import memory_mib, report, scratch_hub, side_by_side
from zero_hub.testing import Daemon

_ROUNDS = 20


def _request(server: subprocess.Popen[str], method: str, **params: object) -> Any:
    assert server.stdin
    assert server.stdout
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    server.stdin.write(json.dumps(message) + "\n")
    server.stdin.flush()
    return json.loads(server.stdout.readline())["result"]


def _ready(hub: Daemon, task: str) -> subprocess.Popen[str]:
    server = hub.popen("mcp", env={"ZERO_TASK": task})
    _request(server, "initialize", protocolVersion="2025-11-25", clientInfo={"name": "bench"})
    assert _request(server, "tools/list")["tools"]
    return server


def run() -> None:
    with scratch_hub() as hub:
        hub.add_agent("quiet", "cat >/dev/null")
        task = hub.ok("spawn", "Rest")
        hub.ok("wait", task)
        started = [_ready(hub, task)]
        server = started[0]

        def by_tool() -> None:
            note = {"name": "zero_note", "arguments": {"text": "here"}}
            assert not _request(server, "tools/call", **note)["isError"]

        def by_command() -> None:
            with hub.popen("note", "here", env={"ZERO_TASK": task}) as process:
                assert process.wait() == 0

        try:
            times = side_by_side(
                {
                    "python": lambda: subprocess.run([sys.executable, "-c", "pass"], env=hub.env),
                    "ready": lambda: started.append(_ready(hub, task)),
                    "tool": by_tool,
                    "command": by_command,
                },
                _ROUNDS,
            )
            memory = memory_mib(server.pid)
            tools = _request(server, "tools/list")["tools"]
        finally:
            for each in started:
                each.communicate()
    ms = {name: seconds * 1000 for name, seconds in times.items()}
    report(
        "zero mcp: from its start to the list of tools",
        f"{ms['ready']:.0f} ms, {ms['ready'] / ms['python']:.1f} × python -c pass",
        "under 100 ms",
        ms["ready"] < 100,
    )
    report("zero mcp: memory, in use", f"{memory:.1f} MiB", "under 20 MiB", memory < 20)
    report(
        "zero_note as a tool call, beside zero note",
        f"{ms['tool']:.1f} ms against {ms['command']:.1f} ms",
    )
    size = len(json.dumps(tools, separators=(",", ":")))
    report("zero mcp: the tools' descriptions", f"{len(tools)} tools, {size:,} characters")
