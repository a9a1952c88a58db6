"""Time zones, as the `TZ` variable names them."""

import contextlib
import io
import os
import struct
from datetime import UTC, datetime, timezone, tzinfo
from zoneinfo import ZoneInfo

from zero_hub.api import InvalidInput, one_line

_MACHINE = "/etc/localtime"
# A zone file with no transitions, whose last line is a POSIX rule (RFC 8536).
_EMPTY_ZONE = (b"TZif2" + struct.pack(">15x6l", 0, 0, 0, 0, 1, 4) + bytes(6) + b"UTC\0") * 2


def zone_named(name: str | None) -> tzinfo:
    """The zone for a value of `TZ`: a name, a path or a POSIX rule. None is the machine's."""
    key = _MACHINE if name is None else name.removeprefix(":")
    if key == _MACHINE:
        with contextlib.suppress(FileNotFoundError), open(_MACHINE, "rb") as file:
            return ZoneInfo.from_file(file)
    if key in ("", _MACHINE):
        return UTC
    if key.startswith("/"):
        key = os.path.realpath(key).rpartition("/zoneinfo/")[2]
    with contextlib.suppress(KeyError, ValueError, OSError):
        return ZoneInfo(key)
    with contextlib.suppress(ValueError):
        if any(letter.isdigit() for letter in key):
            return ZoneInfo.from_file(io.BytesIO(_EMPTY_ZONE + f"\n{key}\n".encode()))
    raise InvalidInput(
        f"There is no time zone {one_line(key, 60)!r}.",
        "Use a name like Europe/Paris, in the time or in the TZ variable.",
    )


def posix_rule(fixed: timezone) -> str:
    """A fixed offset as a POSIX rule, in which east of Greenwich is negative."""
    minutes = int(fixed.utcoffset(None).total_seconds() // 60)
    hours, rest = divmod(abs(minutes), 60)
    sign, opposite = ("+", "-") if minutes > 0 else ("-", "+")
    return f"<{sign}{hours:02}{rest:02}>{opposite}{hours}:{rest:02}" if minutes else "UTC0"


def display_zone(name: str | None) -> tzinfo:
    """The zone to print times in. As for `date`, that is UTC if `TZ` makes no sense."""
    try:
        return zone_named(name)
    except InvalidInput:
        return UTC


def show(moment: float, zone: tzinfo) -> str:
    """Like `Mon 2031-05-05 09:00 CEST`, with seconds if there are any."""
    local = datetime.fromtimestamp(moment, zone)
    return local.strftime("%a %Y-%m-%d %H:%M:%S %Z" if local.second else "%a %Y-%m-%d %H:%M %Z")
