"""Git's account of a change, as files and hunks."""

import re
from collections.abc import Iterator
from itertools import groupby

import msgspec

LISTING = ("-z", "--raw", "--numstat")
"""The options whose output `parse` reads, with or without `--patch`."""
_STATUSES = {"A": "added", "D": "deleted", "R": "renamed"}
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")


class DiffHunk(msgspec.Struct, frozen=True, rename="camel"):
    header: str
    old_start: int
    new_start: int
    lines: list[str]
    """Each starts with a space, `+`, `-`, or a backslash for git's note on a missing newline."""


class ChangedFile(msgspec.Struct, frozen=True, rename="camel"):
    path: str
    old_path: str | None
    status: str
    old_mode: str | None
    mode: str | None
    additions: int
    deletions: int
    binary: bool
    hunks: list[DiffHunk]


def parse(output: bytes) -> list[ChangedFile]:
    listing, _, patch = output.decode(errors="replace").partition("\0\0")
    fields = iter(listing.split("\0"))
    raw: list[tuple[str, str, str, str | None, str]] = []
    counts: list[tuple[str, str]] = []
    for entry in fields:
        if entry.startswith(":"):
            old_mode, mode, _, _, status = entry[1:].split()
            old_path = next(fields) if status[0] == "R" else None
            raw.append((old_mode, mode, status[0], old_path, next(fields)))
        elif entry:
            added, deleted, path = entry.split("\t", 2)
            counts.append((added, deleted))
            if not path:  # a rename's two paths follow
                next(fields), next(fields)
    hunks = _hunks_by_file(patch)
    return [
        ChangedFile(
            path,
            old_path,
            _STATUSES.get(status, "modified"),
            old_mode if int(old_mode) else None,
            mode if int(mode) else None,
            int(added.replace("-", "0")),
            int(deleted.replace("-", "0")),
            added == "-",
            next(hunks, []),
        )
        for (old_mode, mode, status, old_path, path), (added, deleted) in zip(
            raw, counts, strict=True
        )
    ]


def _hunks_by_file(patch: str) -> Iterator[list[DiffHunk]]:
    """A file that became a link has two sections, under the same first line."""
    sections = f"\n{patch}".removesuffix("\n").split("\ndiff --git ")[1:]
    for _, same in groupby(sections, lambda section: section.partition("\n")[0]):
        hunks = []
        for text in (text for section in same for text in section.split("\n@@")[1:]):
            header, *lines = f"@@{text}".split("\n")
            if starts := _HUNK.match(header):
                hunks.append(DiffHunk(header, int(starts[1]), int(starts[2]), lines))
        yield hunks
