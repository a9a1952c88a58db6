"""Puts Zero's MCP server into a settings file of the person's, or takes it out."""

from pathlib import Path
from typing import Literal

from zero_hub.api import ZeroError
from zero_hub.api.agents import ServerEntry
from zero_hub.files import replace_file

_BOM = "\ufeff"


def change(entry: ServerEntry, *, remove: bool) -> str:
    """Add or remove the entry, and say what was done. One that is not ours is left alone."""
    present = [path for path in entry.files if path.exists()]
    for path in present:
        if outcome := _edit(entry, path, "remove" if remove else "keep"):
            return outcome
    if remove:
        return "nothing to remove"
    if not present:
        return f"skipped: there is no {entry.files[0]}"
    return _edit(entry, present[0], "add")


def _edit(entry: ServerEntry, path: Path, wish: Literal["add", "keep", "remove"]) -> str:
    try:
        whole = path.read_bytes().decode()
        text = whole.removeprefix(_BOM)
        found = entry.program(text)
        if found is None and wish != "add":
            return ""
        if found is not None and found != entry.command[0]:
            return f"left {path} alone: it has a `zero` server that this hub did not add"
        if wish == "keep":
            return f"{path} has the server `zero` already"
        edited = entry.added(text) if wish == "add" else entry.removed(text)
        if (entry.program(edited) is None) == (wish == "add"):
            raise ValueError("its layout is one that Zero cannot edit")
        edited = (_BOM if whole != text else "") + edited
        mode = path.stat().st_mode & 0o777
        replace_file(path, edited.encode(), mode)
        path.chmod(mode)
    except (OSError, ValueError, RecursionError) as error:
        why = getattr(error, "strerror", None) or error
        raise ZeroError(f"Cannot edit {path}: {why}.", "It is unchanged: fix it.") from None
    return f"added the server `zero` to {path}" if wish == "add" else f"took `zero` out of {path}"
