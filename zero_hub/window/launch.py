"""The folder that the window was opened in, where new tasks on this machine start."""

from dataclasses import dataclass

_REMEDY = "Type /change-directory in a message box to pick one, or open `zero` in another folder."


@dataclass(frozen=True)
class Launch:
    path: str = ""
    problem: str = ""
    """Why no task can start there. A task never starts somewhere else unasked."""


def launch_folder(path: str) -> Launch:
    """`path` is empty if the process has no folder, and has surrogates if it is not UTF-8."""
    if not path:
        return Launch(problem=f"The folder that the window was opened in is gone. {_REMEDY}")
    try:
        return Launch(path.encode().decode())
    except UnicodeError:
        problem = "The path of the folder that the window was opened in is not valid UTF-8."
        return Launch(problem=f"{problem} {_REMEDY}")
