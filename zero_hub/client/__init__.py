"""The `zero` executable, which chooses between the relay, a local run, the window and MCP.

Installed scripts and the launchers of running hubs call `zero_hub.client:main`, so it cannot move.
"""

import os
import sys

from zero_hub.relay import routing
from zero_hub.relay.connection import RelayError, RunsLocally
from zero_hub.relay.terminal import Terminal


def main() -> None:
    terminal = Terminal()
    argv = sys.argv[1:]
    serves = argv in (["mcp"], ["mcp", "--task"])
    try:
        try:
            code = _serve_mcp(terminal, "--task" in argv) if serves else run(argv, terminal)
        except RelayError as failure:
            code = failure.report(argv, terminal)
    except KeyboardInterrupt:
        _die_of("SIGINT")
    except BrokenPipeError:
        _die_of("SIGPIPE")
    else:
        if not serves and "asyncio" not in sys.modules:
            os._exit(code)  # only relayed, so nothing is buffered, and tidying up would be slow
        if "ssl" in sys.modules:  # a last collection would go through all that was imported
            import gc

            gc.freeze()
        sys.exit(code)


def run(argv: list[str], terminal: Terminal) -> int:
    """Run `zero ARGV...` and give its exit code."""
    try:
        return routing.run(argv, terminal)
    except RunsLocally as call:
        argv, terminal = call.argv, call.terminal
    if routing.wants_window(argv, terminal):
        from zero_hub import window

        return window.run(terminal)
    from zero_hub.client import local

    return local.run(argv, terminal)


def _serve_mcp(terminal: Terminal, for_task: bool) -> int:
    from zero_hub.client.mcp import serve

    return serve(terminal, for_task)


def _die_of(name: str) -> None:
    """End as a C program would, so that a shell's loop or pipeline sees the signal."""
    import signal

    number = getattr(signal, name)
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
