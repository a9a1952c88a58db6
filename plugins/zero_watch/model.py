"""Watches as they are stored: each is the cursor of a topic of its own."""

import shlex

import msgspec

from zero_hub.api import format_duration


class ReadPosition(msgspec.Struct, frozen=True, omit_defaults=True):
    """How far one file has been read."""

    inode: int
    offset: int = 0
    """Where the first unfinished line starts."""
    end: int = 0
    """How many bytes have been looked at."""
    head: int = 0
    tail: int = 0
    """Checksums of the first and last of those bytes, which identify the file under any name."""
    modified: int = 0
    """The file's own time, in nanoseconds. While it is empty, that of the newest file read."""
    grew_at: float = 0
    tried: bool = False
    """Whether the unfinished line has been matched as it stands."""
    reported: bool = False
    """Whether the unfinished line has already been counted as an alert."""
    retired: bool = False
    """Whether the file has been rotated away from the watched path."""


class PendingAlerts(msgspec.Struct, frozen=True, omit_defaults=True):
    """Alerts that have not been passed on yet: their number, and samples from both ends."""

    count: int = 0
    first: tuple[str, ...] = ()
    last: tuple[str, ...] = ()
    since: float = 0
    """When the first was read."""


class FileWatch(msgspec.Struct, frozen=True, omit_defaults=True, tag="file"):
    id: str
    since: float
    path: str
    within: tuple[str, ...] = ("/",)
    """The folders that the path may lead into, should it become a link."""
    alerts: tuple[str, ...] = ()
    until: tuple[str, ...] = ()
    quiet: float | None = None
    places: tuple[ReadPosition, ...] = ()
    """Oldest first."""
    held: PendingAlerts = PendingAlerts()
    alerted_at: float = 0
    grew_at: float = 0
    said_quiet: bool = False
    slow: tuple[str, ...] = ()
    """The patterns that skipped a line for being slow, once the task has been told so."""
    events: int = 0

    def describe(self) -> str:
        options = [
            *(f"--alert {shlex.quote(text)}" for text in self.alerts),
            *(f"--until {shlex.quote(text)}" for text in self.until),
            *([f"--quiet {format_duration(self.quiet)}"] if self.quiet else []),
        ]
        return " ".join([self.path, *options])


class CommandWatch(msgspec.Struct, frozen=True, tag="command"):
    id: str
    since: float
    command: str
    """The command line as it is shown to the task."""

    def describe(self) -> str:
        return self.command


Watch = FileWatch | CommandWatch
_DECODER = msgspec.json.Decoder(Watch)


def id_for(call_id: str) -> str:
    """A retry of a call gets the same watch id."""
    return f"w_{call_id[:8]}"


def topic_of(watch: Watch) -> str:
    return f"watch:{watch.id}"


def encode(watch: Watch) -> str:
    return msgspec.json.encode(watch).decode()


def decode(cursor: str | None) -> Watch:
    watch: Watch = _DECODER.decode(cursor or "")
    return watch
