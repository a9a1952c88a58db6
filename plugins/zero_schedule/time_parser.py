"""Reads times and durations as people type them. It refuses what it would have to guess."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from zero_hub.api import InvalidInput, one_line, parse_duration
from zero_schedule.timezones import posix_rule, show, zone_named

WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
MONTHS = (
    "january february march april may june july august september october november december".split()
)
_MAX_SECONDS_AHEAD = 3660 * 86400
_FORMS = 'Give one like 17:30, 5pm, 05:12Z, "tomorrow 9am" or "2031-05-04 09:00".'
_ISO = re.compile(r"\d{4}-?(\d\d-?\d\d|W\d\d-?\d)T\d\d\S*")
_ZONE_NAME = re.compile(r"\b[A-Z][A-Za-z_]+(?:/[A-Z][\w+-]*)+")
_CLOCK = re.compile(
    r"(?<![\w:./+-])(?:(?P<word>noon|midday|midnight)|(?P<hour>\d\d?)(?=:\d|(?:\.\d\d)? ?[ap]\.?m)"
    r"(?:[:.](?P<minute>\d\d))?(?::(?P<second>\d\d)(?:\.\d+)?)?(?: ?(?P<half>[ap])\.?m\b\.?)?)"
    r"(?: ?(?P<utc>z|utc|gmt))?(?: ?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?)?(?= |$)",
    re.ASCII,
)
_PERIOD = re.compile(r"p(?:([\d.]+w)|([\d.]+d)?(?:t((?:[\d.]+[hms])+))?)")


class _BadTime(Exception):
    """Its arguments are the rest of a sentence about what was typed, and the remedy."""


def parse_length(typed: str) -> float:
    """Seconds, from the hub's usual forms and also `1h30`, `2 weeks`, `an hour` or `PT90M`."""
    text = typed.strip().lower().removeprefix("in ").removeprefix("+")
    if text.isdecimal():
        number = one_line(text, 20)
        raise InvalidInput(f"{number!r} has no unit.", f"Add one, like {number}s or {number}m.")
    if period := _PERIOD.fullmatch(text):
        text = "".join(filter(None, period.groups()))
    text = re.sub(r"^half an? hour$", "30m", text)
    text = re.sub(r"^(an? |(?=(minute|hour|day|week)$))", "1 ", text)
    text = re.sub(r"(?<=\dh)([0-5]\d)$", r"\1m", text)
    text = re.sub(
        r"(?<![\d.])(\d{1,9}(?:\.\d+)?) ?w(?:eeks?)?(?![a-z])",
        lambda weeks: f"{float(weeks[1]) * 7:f}d",
        text,
    )
    return parse_duration(text or typed)


def parse_time(typed: str, now: float, zone: str | None) -> tuple[float, str | None]:
    """The coming time that `typed` names, and the zone that it was read in, as `TZ` has it."""
    try:
        if len(typed) > 100:
            raise _BadTime("is not a time", _FORMS)
        text = " ".join(typed.split())
        if named := _ZONE_NAME.search(text):
            zone, text = named[0], text.replace(named[0], "").replace("[]", "").strip()
        due, used = _read(text, now, zone_named(zone))
        if due - now > _MAX_SECONDS_AHEAD:
            raise _BadTime("is more than ten years away", "Check the year.")
    except _BadTime as refusal:
        what, remedy = refusal.args
    except (ValueError, OverflowError) as error:
        what, remedy = f"is not a time: {error}", _FORMS
    else:
        return due, posix_rule(used) if isinstance(used, timezone) else zone
    raise InvalidInput(f"{one_line(typed, 60)!r} {what}.", remedy)


def _read(text: str, now: float, zone: tzinfo) -> tuple[float, tzinfo]:
    if _ISO.fullmatch(stamp := re.sub(r" (UTC|GMT)$", "Z", text.upper())):
        read = datetime.fromisoformat(stamp)
        zone = read.tzinfo or zone
        return _first([read.date()], read.time(), now, zone), zone
    text = text.lower().replace(", ", " ")
    found = _CLOCK.search(text)
    if found is None:
        if text.startswith(("in ", "+")):
            raise _BadTime("is a length of time", "Give it with --in.")
        if re.fullmatch(r"(\D+ at |today |tonight |tomorrow )?\d\d?( ?o'clock)?", text):
            raise _BadTime("is ambiguous", "Add am or pm, or the minutes: 5pm, 17:00.")
        raise _BadTime("has no time of day that can be read", _FORMS)
    words = f"{text[: found.start()]} {text[found.end() :]}".split()
    zone = _offset(found) or _abbreviated(words, now, zone)
    words = [word for word in words if word not in ("at", "on", "the", "of", "this")]
    if words and found["word"] == "midnight" and words != ["tonight"]:
        raise _BadTime("is ambiguous: midnight starts that day and ends it", "Give 00:00 or 23:59.")
    clock = _clock(found)
    if words == ["tonight"]:
        if clock.hour < 12 and not (found["half"] or found["word"] or found["hour"][0] == "0"):
            clock = clock.replace(hour=clock.hour + 12)
        words = ["today"] if clock.hour >= 12 else []
    today = datetime.fromtimestamp(now, zone).date()
    return _first(list(_days(words, today)), clock, now, zone), zone


def _clock(found: re.Match[str]) -> time:
    if found["word"]:
        return time(0 if found["word"] == "midnight" else 12)
    hour = int(found["hour"])
    if found["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("with am or pm, the hour must be in 1..12")
        hour = hour % 12 + 12 * (found["half"] == "p")
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0))


def _offset(found: re.Match[str]) -> tzinfo | None:
    if not found["sign"]:
        return UTC if found["utc"] else None
    size = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
    if size > timedelta(hours=14):
        raise ValueError("no zone has that offset")
    return timezone(-size if found["sign"] == "-" else size)


def _abbreviated(words: list[str], now: float, zone: tzinfo) -> tzinfo:
    """Take a zone's letters out of `words`. Only the caller's own are sure: CST is three zones."""
    for season in (0, 120, 240):
        local = datetime.fromtimestamp(now + season * 86400, zone)
        if (name := (local.tzname() or "").lower()) in words:
            words.remove(name)
            return timezone(local.utcoffset() or timedelta(), name.upper())
    for word in words:
        if re.fullmatch(r"[a-z]{1,3}t", word) and word not in ("at", "sat", "oct", "sept", "next"):
            raise _BadTime(
                f"is ambiguous: {word.upper()} is not your own zone, and such letters are shared",
                "Give an offset like -05:00, or a name like America/New_York.",
            )
    return zone


def _days(words: list[str], today: date) -> Iterator[date]:
    """The days that the words could mean, earliest first."""
    weekday = _named(words[0], WEEKDAYS) if words else None
    if not words:
        yield from (today, today + timedelta(1))
    elif words in (["yesterday"], ["today"], ["tomorrow"]):
        yield today + timedelta(["yesterday", "today", "tomorrow"].index(words[0]) - 1)
    elif words[0] == "next":
        raise _BadTime("is ambiguous: people differ on `next`", "Leave it out, or give the date.")
    elif weekday is not None and len(words) == 1:
        ahead = (weekday - today.weekday()) % 7
        yield from (today + timedelta(ahead), today + timedelta(ahead + 7))
    else:
        day = _date(" ".join(words[weekday is not None :]), today)
        if weekday not in (None, day.weekday()):
            raise _BadTime(f"is at odds with itself: {day} is a {day:%A}", "Fix one of the two.")
        yield day


def _date(text: str, today: date) -> date:
    if parts := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text):
        return date(int(parts[1]), int(parts[2]), int(parts[3]))
    if parts := re.fullmatch(r"(\d\d?)[-/.](\d\d?)(?:[-/.](\d{4})?)?", text):
        month, day = sorted([int(parts[1]), int(parts[2])])
        if month != day <= 12:
            raise _BadTime("is ambiguous: day first, or month first", "Write it like 2031-05-04.")
        return _in_year(parts[3], month, day, today)
    ordinal, name = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]+)\.?"
    for form in (f"{name} {ordinal}", f"{ordinal} {name}"):
        parts = re.fullmatch(rf"{form}(?: (?P<year>\d{{4}}))?", text)
        if parts and (index := _named(parts["month"], MONTHS)) is not None:
            return _in_year(parts["year"], index + 1, int(parts["day"]), today)
    raise _BadTime(f"is not a time: {one_line(text, 40)!r} is not a date", _FORMS)


def _in_year(year: str | None, month: int, day: int, today: date) -> date:
    """With no year, a date that has just gone by is a mistake, and January in December is not."""
    if year is None and (today.month - month) > 6:
        return date(today.year + 1, month, day)
    return date(int(year or today.year), month, day)


def _named(word: str, names: list[str]) -> int | None:
    starting = (i for i, name in enumerate(names) if name.startswith(word))
    return next(starting, None) if len(word) > 2 else None


def _first(days: list[date], clock: time, now: float, zone: tzinfo) -> float:
    """That time of day on the first of these days when it is still to come."""
    for day in days:
        early, late = (datetime.combine(day, clock.replace(fold=f), zone) for f in (0, 1))
        coming = sorted(t for t in {early.timestamp(), late.timestamp()} if t > now)
        if coming and early.timestamp() > late.timestamp():
            raise _BadTime(f"does not exist on {day}: the clocks go forward", "Give another time.")
        if len(coming) == 2:
            offsets = " or ".join(each.isoformat(timespec="minutes") for each in (early, late))
            raise _BadTime(f"is ambiguous: on {day} the clocks go back", f"Give {offsets}.")
        if coming:
            return coming[0]
    raise _BadTime("is in the past", f"It is now {show(now, zone)}.")
