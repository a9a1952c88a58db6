"""A place on the diff, in words."""

import re

from zero_hub.api.forges.comments import DiffPlace
from zero_hub.api.forges.markup import fenced, printable
from zero_hub.api.text import shorten

_HUNK_LINES = 6
_MOST_HUNK_LINES = 40


def describe_place(place: DiffPlace, commit: str = "", *, foreign: bool) -> str:
    """Such as `a.py:1-9`. The name of a stranger's file is left out if it could be a sentence."""
    if not place.path:
        return "the overview"
    plain_name = not foreign or re.fullmatch(r"[\w./-]{1,100}", place.path, re.ASCII)
    where = shorten(printable(place.path), 150) if plain_name else "a file"
    notes = []
    if place.line is None:
        notes.append("the whole file")
    elif place.start and place.start_removed != place.removed:
        # The two numbers count different files, so together they are no range.
        where += f":{place.line}"
        notes.append(f"from {_line(place.start, place.start_removed)}")
        notes.append(f"to {_line(place.line, place.removed)}")
    else:
        is_range = place.start not in (None, place.line)
        where += f":{place.start}-{place.line}" if is_range else f":{place.line}"
        if place.removed:
            notes.append(f"{'removed lines' if is_range else 'a removed line'} of the old file")
    if place.outdated:
        notes.append(f"outdated: as it was at {commit[:7]}" if commit else "outdated")
    return f"{where} ({', '.join(notes)})" if notes else where


def show_hunk(place: DiffPlace) -> str:
    """The end of the hunk as a code block, with all the lines of a range if they are not many."""
    if not place.hunk or place.line is None:
        return ""
    lines = printable(place.hunk).split("\n")
    other_side = "+" if place.removed else "-"
    counted = [n for n, line in enumerate(lines) if not line.startswith(other_side)]
    span = counted[-max(place.line - (place.start or place.line), 0) - 1 :]
    count = min(max(len(lines) - min(span, default=0), _HUNK_LINES), _MOST_HUNK_LINES)
    return fenced("\n".join(shorten(line, 200) for line in lines[-count:]), "diff")


def _line(number: int, removed: bool) -> str:
    return f"{'removed' if removed else 'new'} line {number}"
