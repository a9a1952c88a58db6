"""From what was asked for to a schedule."""

import secrets
from dataclasses import dataclass

from msgspec.structs import replace

from zero_hub.api import InvalidInput, one_line
from zero_schedule import time_parser
from zero_schedule.model import Schedule

_LONGEST_TEXT = 20_000


@dataclass(frozen=True)
class Wish:
    """As typed."""

    text: str
    at: str | None = None
    after: str | None = None
    every: str | None = None
    cron: str | None = None


def plan(wish: Wish, now: float, zone: str | None) -> Schedule:
    """`zone` is the caller's `TZ`."""
    _check(wish)
    schedule = Schedule(f"s_{secrets.token_hex(4)}", wish.text.strip(), now, zone)
    if wish.cron is not None:
        return _from_first_repeat(replace(schedule, cron=" ".join(wish.cron.split()) or " "), now)
    if wish.at is not None:
        due, zone = time_parser.moment(wish.at, now, zone)
        schedule = replace(schedule, due=due, zone=zone)
    elif wish.after is not None:
        schedule = replace(schedule, due=now + time_parser.duration(wish.after))
    if wish.every is None:
        return schedule
    every = time_parser.duration(wish.every)
    if every < 1:
        raise InvalidInput("--every is less than a second.", "Each wake-up is a turn: give more.")
    schedule = replace(schedule, every=every, first=schedule.due)
    starts_by_itself = wish.at is None and wish.after is None
    return _from_first_repeat(schedule, now + 0.01) if starts_by_itself else schedule


def _check(wish: Wish) -> None:
    if not wish.text.strip():
        raise InvalidInput("The text is empty.", "Say what the task is to be woken for.")
    if len(wish.text) > _LONGEST_TEXT:
        raise InvalidInput(
            f"A schedule's text has {_LONGEST_TEXT:,} characters at most.", "Name a file instead."
        )
    options = {"--at": wish.at, "--in": wish.after, "--every": wish.every, "--cron": wish.cron}
    given = [name for name, value in options.items() if value is not None]
    if not given:
        raise InvalidInput("Say when.", "Add --at 17:30, --in 2h, --every 1d or --cron.")
    if given[:2] == ["--at", "--in"] or (wish.cron is not None and len(given) > 1):
        raise InvalidInput(f"{' and '.join(given)} do not go together.", "Give one.")


def _from_first_repeat(schedule: Schedule, now: float) -> Schedule:
    from zero_schedule.recurrence import times_after

    due = next(times_after(schedule, now), None)
    if due is None:
        raise InvalidInput(
            f"{one_line(schedule.cron or '', 60)!r} never falls due.", "Check its day and month."
        )
    return replace(schedule, due=due)
