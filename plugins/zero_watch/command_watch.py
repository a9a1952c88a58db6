"""A watched command, as the hub sees it through the files that its runner keeps."""

import contextlib
import errno
import os
import shutil
import signal
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from zero_hub.api import Batch, Event, format_duration, one_line, plain
from zero_watch import runner
from zero_watch.model import CommandWatch

T = TypeVar("T")
START_SECONDS = 30
_KEPT_SECONDS = 7 * 86400
_TAIL_BYTES = 64 << 10
_TAIL_LINES = 40
_TAIL_CHARACTERS = 4000


class CommandExit(msgspec.Struct, frozen=True):
    code: int
    """The exit code, or a signal's number negated."""
    seconds: float

    def describe(self) -> str:
        if self.code >= 0:
            verb = "failed" if self.code else "succeeded"
            return f"{verb} with exit code {self.code} after {format_duration(self.seconds)}"
        name = next((f" ({each.name})" for each in signal.Signals if each == -self.code), "")
        return f"was ended by signal {-self.code}{name} after {format_duration(self.seconds)}"


@dataclass(frozen=True)
class WatchedCommand:
    folder: Path

    @property
    def output(self) -> Path:
        return self.folder / runner.OUTPUT

    def prepare(self) -> list[str]:
        """Make the folder, and give the words that go before the command to start it."""
        self.folder.mkdir(0o700, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            os.mkfifo(self.folder / runner.CONTROL, 0o600)
        return [sys.executable, "-I", "-S", runner.__file__, str(self.folder)]

    def pid(self) -> int | None:
        return self._read_record(runner.STARTED, int)

    def refusal(self) -> str | None:
        """Why the command could not be started."""
        return self._read_record(runner.REFUSED, str)

    def ended(self) -> CommandExit | None:
        return self._read_record(runner.ENDED, CommandExit)

    def running(self) -> bool:
        return self._signal(b"")

    def stop(self) -> None:
        self._signal(b"!")

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def parts(self) -> list[Path]:
        """The files that have its output, in order."""
        names = (runner.FIRST_OUTPUT, runner.EARLIER_OUTPUT, runner.OUTPUT)
        return [self.folder / name for name in names if (self.folder / name).exists()]

    def output_location(self) -> str:
        parts = self.parts() or [self.output]
        if len(parts) == 1:
            return f"All of its output is in {parts[0]}"
        return f"Its output was long. Its start and end are in {', '.join(map(str, parts))}"

    def tail(self) -> str:
        data = b""
        for part in self.parts()[-2:]:
            with contextlib.suppress(OSError), part.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
                data = (data + file.read(_TAIL_BYTES))[-_TAIL_BYTES:]
        text = data.decode("utf-8-sig", "replace")
        # A progress bar rewrites its line, and only its last state is worth reading.
        lines = [line.rstrip("\r").rpartition("\r")[2] for line in text.rstrip().split("\n")]
        shown = "\n".join(plain(line) for line in lines[-_TAIL_LINES:])
        return shown if len(shown) <= _TAIL_CHARACTERS else f"…{shown[1 - _TAIL_CHARACTERS :]}"

    def _read_record(self, name: str, kind: type[T]) -> T | None:
        try:
            return msgspec.json.decode((self.folder / name).read_bytes(), type=kind)
        except FileNotFoundError:
            return None

    def _signal(self, message: bytes) -> bool:
        """Write to the runner's pipe, which can be opened only while the runner lives."""
        try:
            pipe = os.open(self.folder / runner.CONTROL, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno in (errno.ENXIO, errno.ENOENT):
                return False
            raise
        with contextlib.suppress(BrokenPipeError):
            os.write(pipe, message)
        os.close(pipe)
        return True


def poll(watch: CommandWatch, job: WatchedCommand, now: float) -> Batch:
    name = f"`{one_line(watch.command, 180)}`"
    starting = abs(now - watch.since) < START_SECONDS and job.pid() is None
    # In this order, since the runner records the end and only then exits.
    running = starting or job.running()
    if ended := job.ended():
        text = f"{name} {ended.describe()}"
    elif running:
        return Batch(detail=f"running {name}")
    elif not job.folder.exists() and now - watch.since > _KEPT_SECONDS:  # its task was archived
        text = f"{name} ended long ago, and its exit code and output have been removed"
    elif job.pid() is None:
        text = f"{name} never started: {job.refusal() or 'its start was interrupted'}"
    else:
        text = f"{name} was lost, with no exit code: the machine restarted or its runner was killed"
    tail = job.tail()
    body = f"{job.output_location()}\nIt ends with:\n{tail}" if tail else "No output."
    return Batch([Event("end", text, body)], done=True)


def remove_old_output(folder: Path, watched: Collection[str], now: float) -> None:
    """Remove the output of commands that ended a week ago."""
    for job in map(WatchedCommand, folder.glob("w_*")):
        with contextlib.suppress(OSError):
            old = now - job.folder.stat().st_mtime > _KEPT_SECONDS
            if old and job.folder.name not in watched and not job.running():
                job.remove()
