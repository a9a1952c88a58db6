"""Schedules: a task is woken at a time, after a while, or again and again."""

from dataclasses import replace
from typing import Annotated

from zero_hub.api import (
    Argument,
    Batch,
    Caller,
    Command,
    Context,
    Effect,
    Option,
    Result,
    SessionOption,
    Source,
    command,
    hookimpl,
    parse_duration,
)

Words = Annotated[str, Argument(metavar="TEXT", help="What the task is woken for.")]


@command("schedule", Effect.WRITE, tool=True, resumable=True)
async def schedule(
    caller: Caller,
    ctx: Context,
    text: Words,
    at: Annotated[
        str | None,
        Option(metavar="TIME", help='Like 17:30, 5pm, 05:12Z, "tomorrow 9am" or 2031-05-04T09:00.'),
    ] = None,
    after: Annotated[
        str | None, Option("--in", metavar="DURATION", help="Like 90m, 2h, 1d or 1h30m.")
    ] = None,
    every: Annotated[
        str | None, Option(metavar="DURATION", help="Repeat. --at or --in sets the first time.")
    ] = None,
    cron: Annotated[
        str | None, Option(metavar="FIELDS", help='Repeat as crontab would: "0 9 * * 1-5".')
    ] = None,
    session: SessionOption = None,
) -> Result:
    """Wake the task later with "Scheduled:" and the message, and print the time that it means.

    Times are on your clock unless they name a zone. Schedules stay when the hub restarts.
    """
    from zero_schedule import handlers, options

    asked = options.ScheduleOptions(text, at, after, every, cron)
    return await handlers.add(caller, ctx, asked, session)


@command("remind", Effect.WRITE, resumable=True)
async def remind(
    caller: Caller,
    ctx: Context,
    minutes: Annotated[str, Argument(metavar="MINUTES", help="A number, or a time like 45s.")],
    text: Words,
    session: SessionOption = None,
) -> Result:
    """Wake the task in so many minutes, as `zero schedule --in` does."""
    from zero_schedule import handlers, options

    asked = options.ScheduleOptions(text, after=f"{parse_duration(minutes, 60):f}s")
    return await handlers.add(caller, ctx, asked, session)


@command("schedule list", Effect.READ, tool=True)
async def list_(caller: Caller, ctx: Context, session: SessionOption = None) -> Result:
    """List the task's schedules, soonest first. Outside a task: every schedule."""
    from zero_schedule import handlers

    return await handlers.list_schedules(caller, ctx, session)


@command("schedule cancel", Effect.WRITE, tool=True)
async def cancel(
    caller: Caller,
    ctx: Context,
    id: Annotated[str, Argument(metavar="ID", help="From `zero schedule list`.")],
    session: SessionOption = None,
) -> Result:
    """Cancel a schedule."""
    from zero_schedule import handlers

    return await handlers.cancel(caller, ctx, id, session)


class ScheduleSource(Source):
    def claim(self, target: str) -> None:
        """Only `zero schedule` starts one."""

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        from zero_schedule import events, model

        return events.poll(model.decode(cursor), ctx.now())


class CronSource(Source):
    """The topics `cron:FIELDS` and `cron:TZ=ZONE FIELDS`, which `zero rule add --cron` follows."""

    name = "cron"

    def claim(self, target: str) -> str | None:
        fields = " ".join(target.removeprefix("cron:").split())
        return f"cron:{fields}" if target.startswith("cron:") else None

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        from zero_schedule import events, model, options

        schedule = model.decode(cursor) if cursor else options.from_topic(topic, ctx.now())
        batch = events.poll(schedule, ctx.now())
        return replace(batch, state=f"Next {batch.detail.rpartition(': ')[0]}.")


@hookimpl
def zero_commands() -> list[Command]:
    return [schedule, list_, cancel, remind]


@hookimpl
def zero_sources() -> list[Source]:
    return [ScheduleSource(), CronSource()]


@hookimpl
def zero_instructions() -> list[str]:
    return [
        '`zero schedule "what for" --in 2h` wakes you later. Do follow the `>` lines under '
        "`[zero] On schedule:`, which you, your lead or your person set."
    ]
