"""The folder that the window was opened in, where new tasks on this machine start."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Launch:
    path: str = ""
    problem: str = ""
    """Why no task can start there. A task never starts somewhere else unasked."""


def launch_folder(path: str) -> Launch:
    """`path` is empty if the process has no folder, and has surrogates if it is not UTF-8."""
    if not path:
        return Launch(problem="The folder that the window was opened in is gone.")
    try:
        return Launch(path.encode().decode())
    except UnicodeError:
        return Launch(problem="The window was opened in a path that is not valid UTF-8.")
