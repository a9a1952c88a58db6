"""Watches: a task hears when a command ends, or when a log has a line that it cares about."""

import asyncio
from typing import TYPE_CHECKING, Annotated

from zero_hub.api import (
    Argument,
    Batch,
    Caller,
    Command,
    Context,
    Doings,
    Effect,
    Event,
    InvalidInput,
    Option,
    Result,
    SessionOption,
    Source,
    command,
    hookimpl,
)

if TYPE_CHECKING:
    from zero_watch.rotation import OpenFiles

_SWEEP_SECONDS = 10


@command("watch", Effect.WRITE, tool=True, harmless=False, tool_omits=["command"], resumable=True)
async def watch(
    caller: Caller,
    ctx: Context,
    command: Annotated[
        list[str] | None, Argument(metavar="COMMAND", help="What to run, after `--`.")
    ] = None,
    file: Annotated[
        str | None, Option(metavar="PATH", help="A log to watch. It need not exist yet.")
    ] = None,
    alert: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Pass on lines with this text or /pattern/, once a minute."),
    ] = None,
    until: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="End the watch at a line with this text or /pattern/."),
    ] = None,
    quiet: Annotated[
        str | None, Option(metavar="MINUTES", help="Say when the file has not grown for so long.")
    ] = None,
    session: SessionOption = None,
) -> Result:
    """Run a command in the background, or watch a log, and wake the task with the news.

    `zero watch -- make test` tells the task how the command ended. It goes on if the hub restarts.
    `zero watch --file app.log --alert ERROR --until '/exited \\d+/'` reads the log from now on.
    """
    from zero_watch import start

    if file is not None and not command:
        task = await caller.task(session)
        return await start.watch_file(caller, ctx, task, file, alert or [], until or [], quiet)
    if command and (file, alert or None, until or None, quiet) == (None,) * 4:
        return await start.watch_command(caller, ctx, await caller.task(session), command)
    raise InvalidInput(
        "Give either a command, or --file with --alert, --until or --quiet.",
        "Like `zero watch -- make test`, or `zero watch --file app.log --alert ERROR`.",
    )


@command("watch list", Effect.READ, tool=True)
async def list_(caller: Caller, ctx: Context, session: SessionOption = None) -> Result:
    """List the task's watches. Outside a task: every watch."""
    from zero_watch.list_and_stop import list_watches

    task = (await caller.task(session)).id if session or caller.inside else None
    return await list_watches(ctx, task)


@command("watch stop", Effect.WRITE, tool=True)
async def stop(
    caller: Caller,
    ctx: Context,
    id: Annotated[str, Argument(metavar="ID", help="From `zero watch list`.")],
    session: SessionOption = None,
) -> Result:
    """Stop a watch. A command is ended, with its whole process group."""
    from zero_watch.list_and_stop import stop_watch

    return await stop_watch(caller, ctx, id, session)


class WatchSource(Source):
    interval = 0.5
    concurrency = 8

    def __init__(self) -> None:
        self._open: dict[str, OpenFiles] = {}

    def claim(self, target: str) -> None:
        """Only `zero watch` starts one, since it checks that the caller may read the file."""

    def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        from zero_watch import command_watch, file_watch, model, rotation

        watch = model.decode(cursor)
        if isinstance(watch, model.CommandWatch):
            job = command_watch.WatchedCommand(ctx.folder / watch.id)
            return command_watch.poll(watch, job, ctx.now())
        return file_watch.poll(watch, self._open.setdefault(topic, rotation.OpenFiles()), ctx.now())

    async def made_by(self, event: Event, doings: Doings, ctx: Context) -> bool | None:
        """An alert is always delivered. One that the task may have set off counts as a round."""
        from zero_watch import file_watch

        return None if file_watch.may_have_written(event, doings) else False

    async def listen(self, ctx: Context) -> None:
        """Let go of the files of watches that have ended, however they did."""
        try:
            while True:
                await asyncio.sleep(_SWEEP_SECONDS)
                for topic in set(self._open) - {follow.topic for follow in await ctx.follows()}:
                    del self._open[topic]
        finally:
            self._open.clear()


@hookimpl
def zero_commands() -> list[Command]:
    return [watch, list_, stop]


@hookimpl
def zero_sources() -> list[Source]:
    return [WatchSource()]


@hookimpl
def zero_instructions() -> list[str]:
    return [
        "`zero watch -- COMMAND` runs a long command; "
        "`zero watch --file LOG --alert TEXT` watches a log."
    ]
