"""Files that the hub puts in a task's folder for its agent, and paths that it points it to."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from zero_hub.api import InvalidInput, NotFound, ZeroError, one_line
from zero_hub.store.records import new_id

CONTEXT_FILES = Path(".context", "files")
_WRITTEN = ".written"
"""Lists the hash and name of each file that the hub wrote, to tell those from an agent's work."""
_PATH_CHARACTERS = 4096


async def hand_over(folder: Path, name: str, pieces: Iterable[str]) -> Path:
    """Write a file where git does not see it. It appears whole or not at all."""
    target = folder / CONTEXT_FILES
    if (real := Path(os.path.realpath(target))) != target:  # a .gitignore there would hide work
        where = "elsewhere in" if real.is_relative_to(folder) else "out of"
        raise InvalidInput(f"{target} is a link that leads {where} {folder}.", "Remove the link.")
    draft = target / new_id(".")
    try:
        target.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(target / ".gitignore"):
            (target / ".gitignore").write_text("*\n")
        try:
            with draft.open("x", encoding="utf-8") as file:
                for piece in pieces:
                    file.write(piece)
                    await asyncio.sleep(0)
            flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(target / _WRITTEN, flags, 0o600), "ab") as written:
                written.write(await asyncio.to_thread(_fingerprint, draft, name) + b"\n")
            return draft.replace(target / name)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ZeroError(
            f"Cannot write {target / name}: {error.strerror}.", "Check the folder and the disk."
        ) from None


def handed_over(folder: Path) -> set[str]:
    """The files that are as the hub wrote them, by their paths from `folder`."""
    target = folder / CONTEXT_FILES
    if not (target / _WRITTEN).is_file():
        return {f"{CONTEXT_FILES}/.gitignore"}
    written = (target / _WRITTEN).read_bytes().splitlines()
    same = [f.name for f in target.iterdir() if f.is_file() and _fingerprint(f, f.name) in written]
    return {f"{CONTEXT_FILES}/{name}" for name in (".gitignore", _WRITTEN, *same)}


def _fingerprint(path: Path, name: str) -> bytes:
    import hashlib

    with path.open("rb") as file:
        return os.fsencode(f"{hashlib.file_digest(file, 'sha256').hexdigest()} {name}")


def inside(root: Path, typed: str, bases: Sequence[Path]) -> Path:
    """The file or folder that `typed` names from the first base that has it, if within `root`."""
    shown = one_line(typed, 200)
    if one_line(typed, _PATH_CHARACTERS) != " ".join(typed.split()) or "\n" in typed or not typed:
        raise InvalidInput(f"{shown!r} is not a usable path.", "Name a file or a folder.")
    tried = [Path(os.path.realpath(base / typed)) for base in bases]
    found = next((path for path in tried if os.path.exists(path)), tried[0])
    if not found.is_relative_to(root):
        raise InvalidInput(
            f"{shown} is outside {root}.",
            "--file takes only what is in the task's workspace, with links followed.",
            code="outside_workspace",
        )
    if not os.path.exists(found):
        raise NotFound(f"There is no {shown} in {root}.", "Give its path from there.")
    return found
