"""What is in a folder, for a picker: on the hub's machine for tasks, on the caller's for files."""

import os


def list_folder(path: str, *, files: bool) -> dict[str, object]:
    """Names that a screen cannot show exactly are left out. Failures are `OSError`s."""
    real = os.path.realpath(os.path.expanduser(path))
    if not real.isprintable():
        raise OSError(0, "its path is not valid UTF-8 text")
    with os.scandir(real) as found:
        shown = [entry for entry in found if entry.name.isprintable()]
    shown.sort(key=lambda entry: (entry.name.startswith("."), entry.name.casefold()))
    return {
        "path": real,
        "folders": [entry.name for entry in shown if os.path.isdir(entry)],
        "files": [entry.name for entry in shown if files and os.path.isfile(entry)],
    }
