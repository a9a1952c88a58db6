"""Polls a watched file, and makes the events for --alert, --until and --quiet."""

import re
from collections.abc import Iterator
from pathlib import PurePath

import msgspec
from msgspec.structs import replace

from zero_hub.api import Batch, Doings, Event, Trouble, counted, format_duration, one_line
from zero_watch.matcher import LogBlock, excerpt
from zero_watch.model import FileWatch, PendingAlerts, encode
from zero_watch.rotation import OpenFiles, OpenLog, locate, open_log
from zero_watch.scanner import LogScan

ALERT_SECONDS = 60
_RETIRED_SECONDS = 300
"""A writer goes on with a rotated file until it reopens its log, so that is read for a while."""
_ECHO_SECONDS = 10
"""How long after a tool call a program may still be logging what that did."""
LogNews = tuple[str, str]
"""An event's text and body."""


class AlertRef(msgspec.Struct, frozen=True):
    """An alert's `ref`, which says where and when its lines came."""

    file_name: str
    previous_alert: float
    first_line: float


def poll(watch: FileWatch, files: OpenFiles, now: float) -> Batch:
    watch = replace(watch, grew_at=min(watch.grew_at, now))  # the clock may have been set back
    scan = LogScan(watch, now)
    try:
        live = open_log(watch.path, watch.within)
        located, lost = locate(watch.path, live, watch.places, files)
        retired = {pos.inode for pos in watch.places if pos.retired}
        places = []
        for pos in located:
            if pos.retired and pos.inode not in retired:
                pos = replace(pos, grew_at=now)
            read = scan.read(files[pos.inode], pos)
            if not read.retired or scan.behind or abs(now - read.grew_at) < _RETIRED_SECONDS:
                places.append(read)
        after = replace(watch, places=tuple(places), held=scan.held)
        if scan.grew:
            after = replace(after, grew_at=now, said_quiet=False)
        return _report(after, scan, live, now, lost=lost)
    except OSError as error:
        raise Trouble(
            f"Cannot read {watch.path}: {error.strerror}.", "The watch goes on when it can be read."
        ) from None


def may_have_written(event: Event, doings: Doings) -> bool:
    """Whether the lines came while the task acted, or it has just sent output to that file."""
    ref = msgspec.json.decode(event.ref, type=AlertRef)
    redirect = re.compile(rf"(>|\btee\b)[^|;&\n]{{0,500}}{re.escape(ref.file_name)}")
    return doings.unseen_at(ref.first_line) or any(
        call.at <= ref.first_line <= max(call.at, call.ended) + _ECHO_SECONDS
        or (call.at >= ref.previous_alert and redirect.search(call.input))
        for call in doings.calls
    )


def samples(held: PendingAlerts) -> str:
    between = held.count - len(held.first) - len(held.last)
    return "\n".join([*held.first, *([f"[{between:,} more]"] if between else []), *held.last])


def alert_count(held: PendingAlerts) -> str:
    return counted(held.count, "matching line")


def _report(
    watch: FileWatch, scan: LogScan, live: OpenLog | None, now: float, *, lost: bool
) -> Batch:
    name = one_line(watch.path, 1000)
    news = list(_slow_pattern_reports(watch, scan))
    abandoned = scan.matcher.abandoned
    watch = replace(
        watch,
        alerts=tuple(each for each in watch.alerts if each not in abandoned),
        until=tuple(each for each in watch.until if each not in abandoned),
        slow=tuple(sorted({*watch.slow, *scan.matcher.skipped})),
    )
    done = scan.ending is not None or not (watch.alerts or watch.until or watch.quiet)
    if lost:
        text = f"{name} was moved or replaced while the hub was not running"
        body = "The old file is not beside it, so its last lines were not read."
        news.append((text, body))
    refs: dict[int, str] = {}
    if watch.held.count and (done or not 0 <= now - watch.alerted_at < ALERT_SECONDS):
        ref = AlertRef(PurePath(watch.path).name, watch.alerted_at, watch.held.since)
        refs[watch.events + len(news)] = msgspec.json.encode(ref).decode()
        news.append((f"{alert_count(watch.held)} in {name}", samples(watch.held)))
        watch = replace(watch, held=PendingAlerts(), alerted_at=now)
    still = now - watch.grew_at
    if scan.ending is not None:
        news.append((f"The watch has ended: {name} has the line it waited for", scan.ending))
    elif done:
        news.append((f"The watch of {name} has ended, with nothing left to look for", ""))
    elif watch.quiet and still >= watch.quiet and not watch.said_quiet:
        news.append(_quiet_report(name, still, live))
        watch = replace(watch, said_quiet=True)
    return Batch(
        # Each watch ends once, so only a task that keeps starting new ones has a run of endings.
        [
            Event(
                str(n),
                *each,
                cause="task" if done else "",
                maybe_own=n in refs,
                ref=refs.get(n, ""),
            )
            for n, each in enumerate(news, watch.events)
        ],
        encode(replace(watch, events=watch.events + len(news))),
        wait=0 if scan.behind else None,
        done=done,
        detail=name if live else f"waiting for {name} to appear",
    )


def _slow_pattern_reports(watch: FileWatch, scan: LogScan) -> Iterator[LogNews]:
    remedy = "A watch with a simpler pattern, without nested repeats or a leading .*, is quicker."
    abandoned = scan.matcher.abandoned
    for pattern in sorted(abandoned):
        yield f"The pattern {pattern} is too slow, and is no longer looked for", remedy
    for pattern in sorted(scan.matcher.skipped - abandoned - set(watch.slow)):
        yield f"The pattern {pattern} is too slow on some lines, which it skips", remedy


def _quiet_report(name: str, seconds: float, live: OpenLog | None) -> LogNews:
    length = format_duration(seconds)
    if live is None:
        return f"{name} does not exist, and nothing has come for {length}", ""
    size = live.status().st_size
    lines = LogBlock(live.read(max(size - 4096, 0), 4096)).text.rstrip().splitlines()[-3:]
    body = "\n".join(["It ends with:", *(excerpt(line, ()) for line in lines)]) if lines else ""
    return f"{name} has not grown for {length}", body
