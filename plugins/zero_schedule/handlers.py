"""Adds, lists and cancels schedules."""

from datetime import datetime, tzinfo

from msgspec.structs import replace

from zero_hub.api import (
    Caller,
    Context,
    FollowInfo,
    NotFound,
    Result,
    columns,
    format_duration,
    one_line,
)
from zero_schedule import timezones
from zero_schedule.model import Schedule, decode, encode
from zero_schedule.options import ScheduleOptions, build_schedule

_SHORT_SECONDS = 600


async def add(caller: Caller, ctx: Context, asked: ScheduleOptions, session: str | None) -> Result:
    now, zone = ctx.now(), _caller_zone(caller)
    schedule = build_schedule(asked, now, caller.env.get("TZ"))
    task = await caller.task(session)
    own = caller.inside is not None and caller.inside.id == task.id
    if own and not schedule.repeats and round(schedule.due - now) < _SHORT_SECONDS:
        schedule = replace(schedule, self_wake=True)
    repeats = schedule.repeats and f", then {schedule.repeats}"
    result = Result(
        _as_json(task.id, schedule, zone),
        f"{schedule.id}: scheduled for {_when(schedule, now, zone)}{repeats}.",
    )
    await ctx.follow(task.id, schedule.topic, encode(schedule), keep=(caller, result))
    return result


async def list_schedules(caller: Caller, ctx: Context, session: str | None) -> Result:
    task = (await caller.task(session)).id if session or caller.inside else None
    now, zone = ctx.now(), _caller_zone(caller)
    found = [(follow.task, decode(follow.cursor)) for follow in await _follows(ctx, task)]
    found.sort(key=lambda each: each[1].due)
    rows = []
    for owner, each in found:
        cells = [_when(each, now, zone), each.repeats or "once", one_line(each.text, 120)]
        rows.append([each.id, *([owner] if task is None else []), *cells])
    data = [_as_json(owner, schedule, zone) for owner, schedule in found]
    return Result({"schedules": data}, columns(rows) or "Nothing is scheduled.")


async def cancel(caller: Caller, ctx: Context, typed: str, session: str | None) -> Result:
    for follow in await _follows(ctx, (await caller.task(session)).id if session else None):
        schedule = decode(follow.cursor)
        if typed.strip() in (schedule.id, schedule.topic):
            await caller.task(follow.task)
            await ctx.unfollow(follow.task, follow.topic)
            data = _as_json(follow.task, schedule, _caller_zone(caller))
            return Result(data, f"Cancelled {schedule.id}: {one_line(schedule.text, 120)}")
    raise NotFound(
        f"There is no schedule {one_line(typed, 60)!r}.",
        "It may have fired already: see `zero schedule list`.",
    )


async def _follows(ctx: Context, task: str | None) -> list[FollowInfo]:
    """Not those of `cron:` topics, which end with their rule or with `zero unfollow`."""
    return [each for each in await ctx.follows(task) if each.topic.startswith("schedule:")]


def _caller_zone(caller: Caller) -> tzinfo:
    return timezones.display_zone(caller.env.get("TZ"))


def _when(schedule: Schedule, now: float, zone: tzinfo) -> str:
    return f"{timezones.show(schedule.due, zone)} (in {format_duration(schedule.due - now)})"


def _as_json(task: str, schedule: Schedule, zone: tzinfo) -> dict[str, object]:
    return {
        "id": schedule.id,
        "task": task,
        "text": schedule.text,
        "due": schedule.due,
        "time": datetime.fromtimestamp(schedule.due, zone).isoformat(timespec="seconds"),
        "everySeconds": schedule.every,
        "cron": schedule.cron,
    }
