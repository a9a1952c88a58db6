"""Text for screens and prompts."""

import math
import re
from collections.abc import Iterable, Sequence

from zero_hub.api.errors import InvalidInput

_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_BREAK = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSAFE_IN_A_NAME = re.compile(f"[\t\n]|{_CONTROL.pattern}")
_PLAIN_ASCII = b"\n" + bytes(range(0x20, 0x7F))
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = re.compile(
    r"(\d+(?:\.\d+)?|\.\d+)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)"
    r"(?![a-z])[\s,]*(?:and\s+)?"
)
_WIDEST_COLUMN = 100
_LONGEST_DURATION = 3660 * 86400


def plain(text: str) -> str:
    """Drop terminal escapes, control characters and direction overrides; end lines with `\\n`."""
    # The usual cases, each several times quicker than the next.
    if text.isascii() and not text.encode().translate(None, _PLAIN_ASCII):
        return text
    if text.replace("\n", "").isprintable():
        return text
    return _CONTROL.sub("", _BREAK.sub("\n", _ESCAPE.sub("", text)))


def quote(text: str) -> str:
    """Put `> ` before each line. There is no end marker, so the text cannot escape the quote."""
    return "\n".join(f"> {line}".rstrip() for line in plain(text).split("\n"))


def shorten(text: str, limit: int) -> str:
    """Cut text to `limit` characters, ending it with an ellipsis if anything was cut."""
    return text if len(text) <= limit else text[: max(limit - 1, 0)].rstrip() + "…"


def shorten_middle(text: str, limit: int, gap: str = "…") -> str:
    """Keep `limit` characters of a long text, half from each end, with `gap` between them."""
    half = limit // 2
    return text if len(text) <= 2 * half else f"{text[:half]}{gap}{text[-half:]}"


def one_line(text: str, limit: int = 200) -> str:
    """Make text fit a row or a headline."""
    return shorten(" ".join(plain(text).split()), limit)


def escaped(name: object) -> str:
    """A name or a path on one line and whole, with control characters written out, like `\\n`."""
    return _UNSAFE_IN_A_NAME.sub(lambda found: ascii(found[0])[1:-1], str(name))


def columns(rows: Iterable[Sequence[str]]) -> str:
    """Lay out rows of equal length in aligned columns, with each row on one line."""
    table = [row if "".join(row).isprintable() else list(map(escaped, row)) for row in rows]
    # A very long cell only pushes its own row out, since padding every row to it multiplies it.
    widths = [
        max((width for width in set(map(len, column)) if width <= _WIDEST_COLUMN), default=0)
        for column in zip(*table, strict=True)
    ]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def parse_duration(text: str, bare_unit: float | None = None) -> float:
    """Read `45s`, `90m`, `1h30m` or `2 days` as seconds.

    A number alone counts in units of `bare_unit` seconds, and is refused without one.
    """
    typed = text.strip().lower() if len(text) < 100 else ""
    if bare_unit is not None and re.fullmatch(r"\d+(\.\d+)?|\.\d+", typed):
        seconds = float(typed) * bare_unit
    elif typed and not _PART.sub("", typed):
        seconds = sum(float(count) * _UNITS[unit[0]] for count, unit in _PART.findall(typed))
    else:
        raise InvalidInput(
            f"{one_line(text, 40)!r} is not a duration.",
            "Give a length of time that is not negative, like 45s, 90m, 1h30m or 2d.",
        )
    if seconds > _LONGEST_DURATION:
        raise InvalidInput(f"{one_line(text, 40)!r} is more than ten years.", "Give less.")
    return seconds


def format_duration(seconds: float) -> str:
    """Write seconds in their two largest units, such as `1h30m`."""
    left = max(math.floor(seconds + 0.5), 0)
    parts: list[str] = []
    for unit, size in _UNITS.items():
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return "".join(parts[:2]) or "0s"
