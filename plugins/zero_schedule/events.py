"""One poll of a schedule. Everything here is pure."""

from itertools import islice, takewhile

from msgspec.structs import replace

from zero_hub.api import Batch, Event, format_duration, one_line
from zero_schedule.model import Schedule, encode
from zero_schedule.timezones import show, shown_in

_LATE_SECONDS = 5
_MOST_COUNTED = 1000


def poll(schedule: Schedule, now: float) -> Batch:
    if now < schedule.due:
        return _waiting(schedule, [])
    zone, notes, following = shown_in(schedule.zone), [], None
    if (late := now - schedule.due) >= _LATE_SECONDS:
        notes.append(
            f"This is {format_duration(late)} late: it was due {show(schedule.due, zone)}."
        )
    if schedule.repeats:
        from zero_schedule.recurrence import times_after

        gone = takewhile(lambda due: due <= now, times_after(schedule, schedule.due))
        if missed := len(list(islice(gone, _MOST_COUNTED))):
            count = f"{missed:,}{' or more' if missed == _MOST_COUNTED else ''}"
            notes.append(f"It also stands for {count} later time{'s' if missed > 1 else ''}.")
        following = next(times_after(schedule, now), None)
    if following is not None:
        notes.append(
            f"It repeats {schedule.repeats}, next {show(following, zone)}. "
            f"`zero schedule cancel {schedule.id}` ends it."
        )
    # One subject, so that a task that was busy or paused for many repeats hears of the last.
    event = Event(repr(schedule.due), f"Scheduled: {schedule.text}", " ".join(notes), subject="due")
    if following is None:
        return Batch([event], done=True)
    return _waiting(replace(schedule, due=following), [event])


def _waiting(schedule: Schedule, events: list[Event]) -> Batch:
    return Batch(
        events,
        encode(schedule),
        next_read=schedule.due,
        detail=f"due {show(schedule.due, shown_in(schedule.zone))}: {one_line(schedule.text, 60)}",
    )
