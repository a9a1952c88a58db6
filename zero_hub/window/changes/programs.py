"""Lends the terminal to the person's shell or editor."""

import os
import shlex
import signal
import subprocess

from textual.app import SuspendNotSupported

from zero_hub.window.base_window import BaseWindow

_PLUS_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "joe")
_GO_TO = ("code", "code-insiders", "codium", "cursor")
_COLON_LINE = ("hx", "subl", "zed")


def open_shell(window: BaseWindow, folder: str) -> None:
    _lend_terminal(window, [window.connection.env.get("SHELL") or "/bin/sh"], folder)


def open_editor(window: BaseWindow, folder: str, path: str, number: int) -> None:
    env = window.connection.env
    try:
        editor = shlex.split(env.get("VISUAL") or env.get("EDITOR") or "") or ["vi"]
    except ValueError as error:
        return window.show_error(f"$VISUAL or $EDITOR cannot be read: {error}.")
    name, file = os.path.basename(editor[0]), os.path.join(folder, path)
    if not (window.connection.computer or os.path.lexists(file)):
        return window.say(f"{path} is no longer there.")
    target = [file]
    if path and name in _PLUS_LINE:
        target = [f"+{number}", file]
    elif path and name in _GO_TO:
        target = ["--goto", f"{file}:{number}"]
    elif path and name in _COLON_LINE:
        target = [f"{file}:{number}"]
    return _lend_terminal(window, [*editor, *target], folder)


def _lend_terminal(window: BaseWindow, argv: list[str], folder: str) -> None:
    if computer := window.connection.computer:
        return window.show_error(f"The task's files are on {computer}, in {folder}.")
    window.drafts.save()
    failure = ""
    try:
        with window.suspend():
            failure = _run(argv, folder, dict(window.connection.env))
    except SuspendNotSupported:
        failure = "this is not a terminal"
    return window.show_error(f"Cannot run {argv[0]} in {folder}: {failure}.") if failure else None


def _run(argv: list[str], folder: str, env: dict[str, str]) -> str:
    """Gives why it could not start. Ctrl-C is the program's meanwhile, and must not end ours."""
    wake_up = signal.set_wakeup_fd(-1)  # through which the event loop would hear of it
    try:
        subprocess.run(argv, cwd=folder, env=env, check=False)
    except OSError as error:
        return error.strerror or str(error)
    finally:
        signal.set_wakeup_fd(wake_up)
    return ""
