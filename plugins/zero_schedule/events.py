"""Makes the event for a schedule that is due, and sets its next time. This is pure."""

import math
from itertools import islice, takewhile

from msgspec.structs import replace

from zero_hub.api import Batch, Event, counted, format_duration, one_line
from zero_schedule.model import Schedule, encode
from zero_schedule.timezones import display_zone, show

_LATE_SECONDS = 5
_MOST_COUNTED = 1000
_SMALL_STEP_SECONDS = 3 * 3600


def poll(schedule: Schedule, now: float) -> Batch:
    if now < schedule.set_at - 1:
        schedule = _rewound(schedule, now)
    if now < schedule.due:
        return _next_batch(schedule, [])
    zone, notes, following = display_zone(schedule.zone), [], None
    if (late := now - schedule.due) >= _LATE_SECONDS:
        notes.append(
            f"This is {format_duration(late)} late: it was due {show(schedule.due, zone)}."
        )
    if schedule.repeats:
        from zero_schedule.recurrence import times_after

        gone = takewhile(lambda due: due <= now, times_after(schedule, schedule.due))
        if missed := len(list(islice(gone, _MOST_COUNTED))):
            noun = "or more later time" if missed == _MOST_COUNTED else "later time"
            notes.append(f"It also stands for {counted(missed, noun)}.")
        following = next(times_after(schedule, now), None)
    if following is not None:
        notes.append(f"It repeats {schedule.repeats}, next {show(following, zone)}.")
        if schedule.id:
            notes.append(f"`zero schedule cancel {schedule.id}` ends it.")
    # Repeats share a subject, so that a task that was busy or paused hears only of the last.
    key = f"{schedule.due!r}/{schedule.rewinds}" if schedule.rewinds else repr(schedule.due)
    event = Event(
        key,
        f"Scheduled: {schedule.text}",
        " ".join(notes),
        subject="due",
        cause="task" if schedule.self_wake else "outside",
    )
    if following is None:
        return Batch([event], done=True)
    return _next_batch(replace(schedule, due=following, set_at=now), [event])


def _rewound(schedule: Schedule, now: float) -> Schedule:
    """The schedule after the clock was set back to before it was last worked out."""
    from zero_schedule.recurrence import has_time_of_day, times_after

    step, every = schedule.set_at - now, schedule.every
    if has_time_of_day(schedule) and step < _SMALL_STEP_SECONDS:
        return schedule  # a time of day that comes twice fires once
    schedule = replace(schedule, set_at=now, rewinds=schedule.rewinds + 1)
    if not (schedule.cron or has_time_of_day(schedule)):
        return replace(schedule, due=schedule.due - step, first=schedule.first - step)
    if every and schedule.first > now:
        periods = math.floor((schedule.first - now) / every)
        schedule = replace(schedule, first=schedule.first - periods * every)
    return replace(schedule, due=next(times_after(schedule, now), schedule.due))


def _next_batch(schedule: Schedule, events: list[Event]) -> Batch:
    due = show(schedule.due, display_zone(schedule.zone))
    detail = f"due {due}: {one_line(schedule.text, 60)}"
    return Batch(events, encode(schedule), next_read=schedule.due, detail=detail)
