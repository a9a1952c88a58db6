"""Quiet hours and the summary's time, on the hub's local clock."""

import time


def is_quiet(hours: str | None, now: float) -> bool:
    """`hours` is like `22:00-07:00`."""
    if not hours:
        return False
    start, end = map(_minutes, hours.split("-"))
    local = time.localtime(now)
    return (local.tm_hour * 60 + local.tm_min - start) % 1440 < (end - start) % 1440


def last_occurrence(time_of_day: str, now: float) -> float:
    """The latest moment up to `now` at which the clock showed a time like `07:30`."""
    year, month, day = time.localtime(now)[:3]
    hour, minute = divmod(_minutes(time_of_day), 60)
    today, yesterday = (
        time.mktime((year, month, day - back, hour, minute, 0, 0, 0, -1)) for back in (0, 1)
    )
    return today if today <= now else yesterday


def _minutes(time_of_day: str) -> int:
    hour, minute = time_of_day.split(":")
    return int(hour) * 60 + int(minute)
