"""When a repeating schedule is next due. APScheduler's triggers do the calendar's arithmetic."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger

from zero_hub.api import InvalidInput, one_line
from zero_schedule.model import Schedule
from zero_schedule.time_parser import MONTHS, WEEKDAYS
from zero_schedule.timezones import zone_named

_DAY = 86400
_HORIZON = timedelta(days=9 * 366)  # 29 February can be eight years away
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def has_time_of_day(schedule: Schedule) -> bool:
    if schedule.cron:
        return not _fields(schedule.cron)[1].startswith("*")
    return schedule.every is not None and schedule.every % _DAY == 0


def times_after(schedule: Schedule, moment: float) -> Iterator[float]:
    """The times when it is due, after `moment`.

    What is tied to a time of day is worked out on the wall clock, so that a change of the clocks
    neither skips nor doubles it. The rest goes by elapsed time.
    """
    zone, by_wall = zone_named(schedule.zone), has_time_of_day(schedule)
    if schedule.cron:
        triggers = _cron(_fields(schedule.cron), UTC if by_wall else zone, moment)
    elif schedule.every:
        start = _wall_clock(schedule.first, zone if by_wall else UTC)
        triggers = [IntervalTrigger(seconds=schedule.every, start_date=start, timezone=UTC)]
    else:
        return
    wall = zone if by_wall else UTC
    # From a little earlier, since a time that the clocks skipped falls due after the change.
    reading = _wall_clock(moment, wall) - timedelta(hours=2 * by_wall)
    while coming := [t for trigger in triggers if (t := _next(trigger, reading))]:
        reading = min(coming)
        if (due := reading.replace(tzinfo=wall).timestamp()) > moment:
            yield (moment := due)


def _next(trigger: Any, after: datetime) -> datetime | None:
    start = (after + timedelta(milliseconds=1)).astimezone(trigger.timezone)
    found = trigger.get_next_fire_time(None, start)
    return found.astimezone(UTC) if found else None


def _wall_clock(moment: float, zone: tzinfo) -> datetime:
    """What a clock in `zone` shows, as a time in UTC."""
    return datetime.fromtimestamp(moment, zone).replace(tzinfo=UTC, fold=0)


def _fields(typed: str) -> list[str]:
    fields = _SHORTHANDS.get(typed.lower(), typed.lower()).split()
    if len(fields) != 5 or len(typed) > 500:
        raise _bad_cron(typed, "it needs five fields")
    return fields


def _cron(fields: Sequence[str], zone: tzinfo, moment: float) -> list[Any]:
    minute, hour, day, month, weekday = fields
    try:
        common = {
            "minute": _listed(_values(minute, "minute", 0, 59)),
            "hour": _listed(_values(hour, "hour", 0, 23)),
            "month": _listed(_values(month, "month", 1, 12, MONTHS)),
            "timezone": zone,
            "end_date": datetime.fromtimestamp(moment, UTC) + _HORIZON,
        }
        days = {"day": _listed(_values(day, "day", 1, 31))}
        # Crontab's week starts with Sunday, as 0 or 7, and APScheduler's with Monday.
        sunday_first = _values(weekday, "weekday", 0, 7, [WEEKDAYS[-1], *WEEKDAYS])
        weekdays = {"day_of_week": _listed({(number - 1) % 7 for number in sunday_first})}
    except ValueError as error:
        raise _bad_cron(" ".join(fields), str(error)) from None
    if day.startswith("*") or weekday.startswith("*"):
        return [CronTrigger(**common, **days, **weekdays)]
    # With both given, crontab takes either, where one trigger would need both.
    return [CronTrigger(**common, **days), CronTrigger(**common, **weekdays)]


def _values(field: str, what: str, low: int, high: int, names: Sequence[str] = ()) -> set[int]:
    def number(word: str, least: int) -> int:
        named = [n for n, name in enumerate(names, low) if word in (name, name[:3]) and n >= least]
        value = named[0] if named else int(word) if word.isdecimal() else -1
        if not least <= value <= high:
            raise ValueError(f"the {what} {word!r} is not from {least} to {high}")
        return value

    values: set[int] = set()
    for part in field.split(","):
        parts = re.fullmatch(r"(?:\*|(\w+)(?:-(\w+))?)(?:/0*([1-9]\d*))?", part)
        if parts is None:
            raise ValueError(f"the {what} {part!r} cannot be read")
        start, end, step = parts.groups()
        first = number(start, low) if start else low
        last = number(end, first) if end else first if start and not step else high
        values.update(range(first, last + 1, int(step or 1)))
    return values


def _listed(values: set[int]) -> str:
    return ",".join(map(str, sorted(values)))


def _bad_cron(typed: str, why: str) -> InvalidInput:
    return InvalidInput(
        f"{one_line(typed, 60)!r} is not a cron expression: {one_line(why, 100)}.",
        'Give minute, hour, day, month and weekday, in quotes: "0 9 * * 1-5".',
    )
