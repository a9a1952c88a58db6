"""The `zero` executable: a relay between the caller's terminal and the hub.

A call's time is mostly Python's start and imports, so the usual path through this package imports
nothing but `_socket`. Whatever else is needed is imported where it is used.
"""

import os
import sys

from zero_hub.relay.connection import Failure, run
from zero_hub.relay.terminal import Terminal


def main() -> None:
    terminal = Terminal()
    argv = sys.argv[1:]
    try:
        try:
            code = _serve_mcp(terminal) if argv == ["mcp"] else run(argv, terminal)
        except Failure as failure:
            code = failure.report(argv, terminal)
    except KeyboardInterrupt:
        _die_of("SIGINT")
    except BrokenPipeError:
        _die_of("SIGPIPE")
    else:
        if "websocket" in sys.modules and "asyncio" not in sys.modules:
            os._exit(code)  # only relayed, so nothing is buffered, and tidying up would be slow
        if "ssl" in sys.modules:  # a last collection would go through all that was imported
            import gc

            gc.freeze()
        sys.exit(code)


def _serve_mcp(terminal: Terminal) -> int:
    from zero_hub.client.mcp import serve

    return serve(terminal)


def _die_of(name: str) -> None:
    """End as a C program would, so that a shell's loop or pipeline sees the signal."""
    import signal

    number = getattr(signal, name)
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
