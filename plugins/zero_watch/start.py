"""Starts a watch."""

import asyncio
import os
import re
import shlex
import time
from collections.abc import Sequence

from msgspec.structs import replace

from zero_hub.api import (
    Caller,
    Context,
    InvalidInput,
    Result,
    TaskInfo,
    Trouble,
    ZeroError,
    one_line,
    parse_duration,
)
from zero_watch import command_watch, matcher
from zero_watch.model import CommandWatch, FileWatch, ReadPosition, decode, encode, id_for, topic_of
from zero_watch.rotation import open_log
from zero_watch.scanner import BLOCK_BYTES, last_line_start

_MOST_TEXTS = 50
_SHELL_LINE = re.compile(r"[\s|&;<>()$`]")


async def watch_file(
    caller: Caller,
    ctx: Context,
    task: TaskInfo,
    typed: str,
    alerts: Sequence[str],
    until: Sequence[str],
    quiet: str | None,
) -> Result:
    seconds = _check_options(typed, [*alerts, *until], quiet)
    path = str(await caller.readable(typed))
    within: tuple[str, ...] = ("/",)
    if me := caller.inside:
        within = (os.path.dirname(os.path.realpath(path)), os.path.realpath(me.folder))
    pos, last = await asyncio.to_thread(_end_of, path, within)
    now, places = ctx.now(), (pos,) if pos else ()
    alerts, until = tuple(dict.fromkeys(alerts)), tuple(dict.fromkeys(until))
    watch_id = id_for(caller.call_id)
    watch = FileWatch(watch_id, now, path, within, alerts, until, seconds, places, grew_at=now)
    # Whoever starts a server and then waits for "listening" may be a moment too late.
    already = await asyncio.to_thread(matcher.LineMatcher().find, last, until)
    warnings = [
        f"The file already has {matcher.excerpt(last.lines[number], until)!r}. "
        "Only a new line ends the watch."
        for number in already[-1:]
    ]
    note = "" if pos else " The file does not exist yet."
    result = Result(
        {"id": watch.id, "task": task.id, "path": path, "exists": bool(pos)},
        f"{watch.id}: watching {one_line(watch.describe(), 1000)}.{note}",
        warnings=warnings,
    )
    await ctx.follow(task.id, topic_of(watch), encode(watch), keep=(caller, result))
    return result


async def watch_command(
    caller: Caller, ctx: Context, task: TaskInfo, words: Sequence[str]
) -> Result:
    argv, shown = list(words), shlex.join(words)
    if len(words) == 1 and _SHELL_LINE.search(words[0]) and not _is_file(caller, words[0]):
        argv, shown = ["/bin/sh", "-c", words[0]], words[0]
    watched = {decode(follow.cursor).id for follow in await ctx.follows()}
    await asyncio.to_thread(command_watch.remove_old_output, ctx.folder, watched, ctx.now())
    watch = CommandWatch(id_for(caller.call_id), ctx.now(), one_line(shown, 1000))
    job = command_watch.WatchedCommand(ctx.folder / watch.id)
    pid = job.pid() or await _launch(caller, ctx, task, watch, argv)  # a retry may find it started
    return Result(
        {"id": watch.id, "task": task.id, "pid": pid, "output": job.output},
        f"{watch.id}: running `{one_line(shown)}`. The task is told when it ends.\n"
        f"Its output goes to {job.output}",
    )


async def _launch(
    caller: Caller, ctx: Context, task: TaskInfo, watch: CommandWatch, argv: Sequence[str]
) -> int:
    job = command_watch.WatchedCommand(ctx.folder / watch.id)
    # Set here, because an agent can clear it, and the hub knows the command's calls by it.
    identity = ["/usr/bin/env", f"ZERO_TASK={caller.inside.id}"] if caller.inside else []
    # A follow left by an interrupted call would soon report that its command never started.
    await ctx.unfollow(task.id, topic_of(watch))
    # The follow comes first, so that no crash leaves a command running that nobody hears of.
    await ctx.follow(task.id, topic_of(watch), encode(watch), work=True)
    try:
        await caller.launch([*identity, *job.prepare(), *argv])
        return await _wait_for_start(job, argv[0])
    except ZeroError:
        await ctx.unfollow(task.id, topic_of(watch))
        job.stop()
        job.remove()
        raise


def _check_options(path: str, texts: Sequence[str], quiet: str | None) -> float | None:
    """Refuse what cannot be watched for, and give `quiet` in seconds."""
    if path in ("", "-"):
        raise InvalidInput("--file needs the path of a file.")
    if not texts and quiet is None:
        raise InvalidInput("There is nothing to watch for.", "Add --alert, --until or --quiet.")
    if len(texts) > _MOST_TEXTS:
        raise InvalidInput(
            f"A watch looks for {_MOST_TEXTS} texts at most.", "Join some in a /pattern/."
        )
    for text in texts:
        matcher.check(text)
    seconds = None if quiet is None else parse_duration(quiet, 60)
    if seconds is not None and seconds < 1:
        raise InvalidInput("--quiet is less than a second.", "Give minutes, or a time like 45s.")
    return seconds


def _end_of(path: str, within: Sequence[str]) -> tuple[ReadPosition | None, matcher.LogBlock]:
    """The position where a file ends now, and its last lines."""
    try:
        file = open_log(path, within)
        if file is None:
            return None, matcher.LogBlock(b"")
        status = file.status()
        start = max(status.st_size - BLOCK_BYTES + 1, 0)
        data = file.read(start, status.st_size - start)
        pos = ReadPosition(
            status.st_ino, start + last_line_start(data), start + len(data), tried=True
        )
        # Whatever was rotated away before now is not news, even if it is newer than an empty file.
        since = {} if data else {"modified": time.time_ns()}
        return replace(file.mark(pos), **since), matcher.LogBlock(data)
    except Trouble as trouble:
        raise InvalidInput(trouble.message, trouble.remedy) from None
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None


def _is_file(caller: Caller, word: str) -> bool:
    return "/" in word and os.path.isfile(caller.path(word))


async def _wait_for_start(job: command_watch.WatchedCommand, program: str) -> int:
    try:
        async with asyncio.timeout(command_watch.START_SECONDS / 2):
            while (pid := job.pid()) is None:
                if refusal := job.refusal():
                    raise InvalidInput(
                        f"Cannot run {one_line(program, 100)!r}: {refusal}.",
                        "For a shell's own syntax, put the whole line in one pair of quotes.",
                    )
                await asyncio.sleep(0.01)
    except TimeoutError:
        raise ZeroError(
            f"The command did not start, perhaps because it may not write in {job.folder.parent}.",
            "In a sandbox, run it in the background yourself and watch its log with --file.",
        ) from None
    return pid
