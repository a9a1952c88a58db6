"""Checks the options of `zero schedule`, and builds a schedule from them."""

import secrets
from dataclasses import dataclass

from msgspec.structs import replace

from zero_hub.api import InvalidInput, one_line
from zero_schedule import time_parser
from zero_schedule.model import Schedule

_LONGEST_TEXT = 20_000


@dataclass(frozen=True)
class ScheduleOptions:
    """The options as they were typed."""

    text: str
    at: str | None = None
    after: str | None = None
    every: str | None = None
    cron: str | None = None


def build_schedule(asked: ScheduleOptions, now: float, zone: str | None) -> Schedule:
    """`zone` is the caller's `TZ`."""
    _check(asked)
    schedule = Schedule(f"s_{secrets.token_hex(4)}", asked.text.strip(), now, zone, set_at=now)
    if asked.cron is not None:
        return _from_first_repeat(replace(schedule, cron=" ".join(asked.cron.split()) or " "), now)
    if asked.at is not None:
        due, zone = time_parser.parse_time(asked.at, now, zone)
        schedule = replace(schedule, due=due, zone=zone, set_at=0)
    elif asked.after is not None:
        schedule = replace(schedule, due=now + time_parser.parse_length(asked.after))
    if asked.every is None:
        return schedule
    every = time_parser.parse_length(asked.every)
    if every < 1:
        raise InvalidInput("--every is less than a second.", "Each wake-up is a turn: give more.")
    schedule = replace(schedule, every=every, first=schedule.due)
    starts_by_itself = asked.at is None and asked.after is None
    return _from_first_repeat(schedule, now + 0.01) if starts_by_itself else schedule


def from_topic(topic: str, now: float) -> Schedule:
    """The schedule of a `cron:` topic. It has no id, since it ends only with its follows."""
    fields, zone = topic.removeprefix("cron:"), None
    if fields.startswith("TZ="):
        zone, _, fields = fields.removeprefix("TZ=").partition(" ")
    return replace(
        build_schedule(ScheduleOptions(topic, cron=fields), now, zone), id="", text=fields
    )


def _check(asked: ScheduleOptions) -> None:
    if not asked.text.strip():
        raise InvalidInput("The text is empty.", "Say what the task is to be woken for.")
    if len(asked.text) > _LONGEST_TEXT:
        raise InvalidInput(
            f"A schedule's text has {_LONGEST_TEXT:,} characters at most.", "Name a file instead."
        )
    options = {"--at": asked.at, "--in": asked.after, "--every": asked.every, "--cron": asked.cron}
    given = [name for name, value in options.items() if value is not None]
    if not given:
        raise InvalidInput("Say when.", "Add --at 17:30, --in 2h, --every 1d or --cron.")
    if given[:2] == ["--at", "--in"] or (asked.cron is not None and len(given) > 1):
        raise InvalidInput(f"{' and '.join(given)} do not go together.", "Give one.")


def _from_first_repeat(schedule: Schedule, now: float) -> Schedule:
    from zero_schedule.recurrence import times_after

    due = next(times_after(schedule, now), None)
    if due is None:
        raise InvalidInput(
            f"{one_line(schedule.cron or '', 60)!r} never falls due.", "Check its day and month."
        )
    return replace(schedule, due=due)
