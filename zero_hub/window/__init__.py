"""The terminal window: a client of the hub like any other."""

import contextlib
import gc
import os

from zero_hub.relay.terminal import Terminal


def run(terminal: Terminal) -> int:
    """Show the window on this process's terminal until the person leaves it."""
    if not os.environ.get("NO_COLOR"):
        os.environ.pop("NO_COLOR", None)  # an empty one means nothing, and Textual reads it as set
    gc.disable()  # importing makes many objects and no garbage
    from zero_hub.window.app import WindowApp
    from zero_hub.window.computers import first_connection
    from zero_hub.window.terminal_title import RESET_ON_EXIT, SAVE_TITLE

    window = WindowApp(first_connection(terminal.env), terminal.folder())
    gc.freeze()
    gc.enable()
    terminal.write(2, SAVE_TITLE.encode())
    try:
        window.run()
    finally:
        with contextlib.suppress(OSError):  # the terminal may be what has gone
            terminal.write(2, RESET_ON_EXIT.encode())
    return window.return_code or 0
