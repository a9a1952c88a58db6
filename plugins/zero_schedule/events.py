"""Makes the event for a schedule that is due, and sets its next time. This is pure."""

from itertools import islice, takewhile

from msgspec.structs import replace

from zero_hub.api import Batch, Event, counted, format_duration, one_line
from zero_schedule.model import Schedule, encode
from zero_schedule.timezones import display_zone, show

_LATE_SECONDS = 5
_MOST_COUNTED = 1000


def poll(schedule: Schedule, now: float) -> Batch:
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
        notes.append(
            f"It repeats {schedule.repeats}, next {show(following, zone)}. "
            f"`zero schedule cancel {schedule.id}` ends it."
        )
    # Repeats share a subject, so that a task that was busy or paused hears only of the last.
    event = Event(repr(schedule.due), f"Scheduled: {schedule.text}", " ".join(notes), subject="due")
    if following is None:
        return Batch([event], done=True)
    return _next_batch(replace(schedule, due=following), [event])


def _next_batch(schedule: Schedule, events: list[Event]) -> Batch:
    due = show(schedule.due, display_zone(schedule.zone))
    detail = f"due {due}: {one_line(schedule.text, 60)}"
    return Batch(events, encode(schedule), next_read=schedule.due, detail=detail)
