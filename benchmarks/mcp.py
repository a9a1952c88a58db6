"""`zero mcp`: the time until an agent has its tools, and its memory. `commands` times the calls."""

import json
import subprocess
import sys
from contextlib import ExitStack

from benchmarks.harness import memory_mib, report, scratch_hub, side_by_side
from tests.support.mcp import Wire

ROUNDS = 20


def run() -> None:
    with scratch_hub() as hub, ExitStack() as servers:
        hub.add_agent("quiet", "cat >/dev/null")
        task = hub.ok("spawn", "Rest")
        hub.ok("wait", task)

        def ready() -> tuple[Wire, list[object]]:
            server = servers.enter_context(Wire(hub, task))
            server.request("initialize", protocolVersion="2025-11-25", clientInfo={"name": "bench"})
            return server, server.request("tools/list")["result"]["tools"]

        def python() -> None:
            subprocess.run([sys.executable, "-c", "pass"], env=hub.env, check=True)

        server, tools = ready()
        failed, text = server.call("zero_note", text="here")
        assert not failed, text
        memory = memory_mib(server.process.pid)
        times = side_by_side({"python": python, "ready": ready}, ROUNDS)
    took = times["ready"]
    figure = f"{took * 1000:.0f} ms, {took / times['python']:.1f} × python -c pass"
    report("zero mcp: from its start to the list of tools", figure, "under 100 ms", took < 0.1)
    report("zero mcp: memory, in use", f"{memory:.1f} MiB", "under 20 MiB", memory < 20)
    size = len(json.dumps(tools, separators=(",", ":")))
    report("zero mcp: the tools' descriptions", f"{len(tools)} tools, {size:,} characters")
