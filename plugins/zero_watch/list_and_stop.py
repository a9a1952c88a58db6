"""Lists watches, and stops them."""

import asyncio
import time

from zero_hub.api import (
    Caller,
    Context,
    NotFound,
    Result,
    columns,
    format_duration,
    one_line,
    quote,
)
from zero_watch.command_watch import WatchedCommand
from zero_watch.file_watch import alert_count, samples
from zero_watch.model import CommandWatch, Watch, decode
from zero_watch.runner import GRACE_SECONDS

_STOP_SECONDS = 4 * GRACE_SECONDS


async def list_watches(ctx: Context, task: str | None) -> Result:
    watches = [(follow.task, decode(follow.cursor)) for follow in await ctx.follows(task)]
    rows = []
    for owner, watch in watches:
        kind = "command" if isinstance(watch, CommandWatch) else "file"
        age, about = format_duration(ctx.now() - watch.since), one_line(watch.describe(), 300)
        rows.append([watch.id, *([owner] if task is None else []), kind, f"for {age}", about])
    data = [_as_json(owner, watch, ctx) for owner, watch in watches]
    return Result({"watches": data}, columns(rows) or "Nothing is watched.")


async def stop_watch(caller: Caller, ctx: Context, typed: str, session: str | None) -> Result:
    task = (await caller.task(session)).id if session else None
    topic = f"watch:{typed.strip().removeprefix('watch:')}"
    follow = next((each for each in await ctx.follows(task) if each.topic == topic), None)
    if follow is None:
        raise NotFound(
            f"There is no watch {one_line(typed, 60)!r}.",
            "It may have ended: see `zero watch list`.",
        )
    await caller.task(follow.task)
    watch = decode(follow.cursor)
    await ctx.unfollow(follow.task, topic)
    data, text = _as_json(follow.task, watch, ctx), f"Stopped {watch.id}."
    if isinstance(watch, CommandWatch):
        job = WatchedCommand(ctx.folder / watch.id)
        job.stop()
        deadline = time.monotonic() + _STOP_SECONDS
        while job.running() and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        if ended := job.ended():
            text += f" The command {ended.describe()}."
        text += f" {job.output_location()}"
    elif watch.held.count:
        data["unreported"] = {"count": watch.held.count, "samples": samples(watch.held)}
        text += f" It had {alert_count(watch.held)} still to pass on:\n{quote(samples(watch.held))}"
    return Result(data, text)


def _as_json(task: str, watch: Watch, ctx: Context) -> dict[str, object]:
    common = {"id": watch.id, "task": task, "since": watch.since}
    if isinstance(watch, CommandWatch):
        output = WatchedCommand(ctx.folder / watch.id).output
        return {**common, "command": watch.command, "output": output}
    options = {"alert": watch.alerts, "until": watch.until, "quietSeconds": watch.quiet}
    return {**common, "path": watch.path, **options}
