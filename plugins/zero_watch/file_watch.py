"""One poll of a watched file: from what was read to what the task is told."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from zero_hub.api import Batch, Event, Trouble, counted, format_duration, one_line
from zero_watch.matcher import Block, excerpt
from zero_watch.model import FileWatch, Held, encode
from zero_watch.rotation import Opened, OpenFiles, locate, open_log
from zero_watch.scanner import Scan

ALERT_SECONDS = 60
_RETIRED_SECONDS = 300
"""A writer goes on with a rotated file until it reopens its log, so that is read for a while."""


@dataclass(frozen=True)
class News:
    text: str
    body: str = ""


def poll(watch: FileWatch, files: OpenFiles, now: float) -> Batch:
    scan = Scan(watch, now)
    try:
        live = open_log(watch.path, watch.within)
        located, lost = locate(watch.path, live, watch.places, files)
        retired = {place.inode for place in watch.places if place.retired}
        places = []
        for place in located:
            if place.retired and place.inode not in retired:
                place = replace(place, grew_at=now)
            read = scan.read(files[place.inode], place)
            if not read.retired or scan.behind or now - read.grew_at < _RETIRED_SECONDS:
                places.append(read)
        after = replace(watch, places=tuple(places), held=scan.held)
        if scan.grew:
            after = replace(after, grew_at=now, said_quiet=False)
        return _report(after, scan, live, now, lost=lost)
    except OSError as error:
        raise Trouble(
            f"Cannot read {watch.path}: {error.strerror}.", "The watch goes on when it can be read."
        ) from None


def samples(held: Held) -> str:
    between = held.count - len(held.first) - len(held.last)
    return "\n".join([*held.first, *([f"[{between:,} more]"] if between else []), *held.last])


def count_lines(held: Held) -> str:
    return counted(held.count, "matching line")


def _report(watch: FileWatch, scan: Scan, live: Opened | None, now: float, *, lost: bool) -> Batch:
    name = one_line(watch.path, 1000)
    news = list(_about_patterns(watch, scan))
    hopeless = scan.matcher.hopeless
    watch = replace(
        watch,
        alerts=tuple(each for each in watch.alerts if each not in hopeless),
        until=tuple(each for each in watch.until if each not in hopeless),
        slow=tuple(sorted({*watch.slow, *scan.matcher.skipped})),
    )
    done = scan.ending is not None or not (watch.alerts or watch.until or watch.quiet)
    if lost:
        text = f"{name} was moved or replaced while the hub was not running"
        news.append(News(text, "The old file is not beside it, so its last lines were not read."))
    if watch.held.count and (done or not 0 <= now - watch.alerted_at < ALERT_SECONDS):
        news.append(News(f"{count_lines(watch.held)} in {name}", samples(watch.held)))
        watch = replace(watch, held=Held(), alerted_at=now)
    still = now - watch.grew_at
    if scan.ending is not None:
        news.append(News(f"The watch has ended: {name} has the line it waited for", scan.ending))
    elif done:
        news.append(News(f"The watch of {name} has ended, with nothing left to look for"))
    elif watch.quiet and still >= watch.quiet and not watch.said_quiet:
        news.append(_silence(name, still, live))
        watch = replace(watch, said_quiet=True)
    return Batch(
        [Event(str(n), each.text, each.body) for n, each in enumerate(news, watch.events)],
        encode(replace(watch, events=watch.events + len(news))),
        wait=0 if scan.behind else None,
        done=done,
        detail=name if live else f"waiting for {name} to appear",
    )


def _about_patterns(watch: FileWatch, scan: Scan) -> Iterator[News]:
    remedy = "A watch with a simpler pattern, without nested repeats or a leading .*, is quicker."
    hopeless = scan.matcher.hopeless
    for pattern in sorted(hopeless):
        yield News(f"The pattern {pattern} is too slow, and is no longer looked for", remedy)
    for pattern in sorted(scan.matcher.skipped - hopeless - set(watch.slow)):
        yield News(f"The pattern {pattern} is too slow on some lines, which it skips", remedy)


def _silence(name: str, seconds: float, live: Opened | None) -> News:
    if live is None:
        return News(f"{name} does not exist, and nothing has come for {format_duration(seconds)}")
    size = live.status().st_size
    lines = Block(live.read(max(size - 4096, 0), 4096)).text.rstrip().splitlines()[-3:]
    body = "\n".join(["It ends with:", *(excerpt(line, ()) for line in lines)]) if lines else ""
    return News(f"{name} has not grown for {format_duration(seconds)}", body)
