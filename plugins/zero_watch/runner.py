"""Runs one watched command and records how it ended: `python runner.py FOLDER COMMAND...`.

It is a process of the caller's, so it outlives the hub, and it imports nothing of Zero Hub's. It
holds the pipe `control` open: while that has a reader the runner lives, and a byte stops the
command. So the hub never acts on a process id, which a reboot or a sandbox would make wrong.
"""

import contextlib
import errno
import io
import json
import os
import select
import signal
import subprocess
import sys
import threading
import time

CONTROL, OUTPUT, STARTED, REFUSED, ENDED = "control", "output.log", "started", "refused", "ended"
FIRST_OUTPUT, EARLIER_OUTPUT = "start.log", "output.log.1"
GRACE_SECONDS = 3
PART_BYTES = 32 << 20
_ROOM_SECONDS = 0.5
_PIPE_BYTES = 1 << 20  # the most that a pipe holds


class OutputCopier:
    """Copies a pipe to disk. Of a long output it keeps the first part and the last two."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._file = self._open()
        self._lock = threading.Lock()
        self._pipe, self.inlet = os.pipe()
        os.set_blocking(self._pipe, False)

    def keep_copying(self) -> None:
        while select.select([self._pipe], [], []) and self.copy():
            pass

    def copy(self) -> bool:
        """Take all that the pipe holds now, and say whether more can come."""
        # A full disk costs output, and must not stop the command.
        with self._lock, contextlib.suppress(OSError):
            if not (data := os.read(self._pipe, _PIPE_BYTES)):
                return False
            if self._file.tell() >= PART_BYTES:
                self._rotate()
            self._file.write(data)
        return True

    def _rotate(self) -> None:
        first, earlier, output = (
            os.path.join(self._folder, name) for name in (FIRST_OUTPUT, EARLIER_OUTPUT, OUTPUT)
        )
        with contextlib.suppress(FileNotFoundError):
            os.replace(output, earlier if os.path.exists(first) else first)
        full, self._file = self._file, self._open()
        full.close()

    def _open(self) -> io.FileIO:
        return io.FileIO(os.path.join(self._folder, OUTPUT), "a")


def main(folder: str, argv: list[str]) -> None:
    try:
        os.mkdir(os.path.join(folder, "taken"))
    except FileExistsError:
        return None  # a retried call started two runners, and the other has the command
    control = os.open(os.path.join(folder, CONTROL), os.O_RDWR)
    # Handling these also undoes, for the command, the way that a shell's `&` ignores some.
    endings = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)
    for number in endings:
        signal.signal(number, lambda *_: os.write(control, b"!"))
    began = time.time()
    try:
        output = OutputCopier(folder)
        process = subprocess.Popen(
            argv, stdout=output.inlet, stderr=output.inlet, start_new_session=True
        )
    except OSError as error:
        return _record(folder, REFUSED, error.strerror)
    os.close(output.inlet)
    # Not a daemon thread: the command's background children would die on a closed pipe.
    threading.Thread(target=output.keep_copying).start()
    stopping = threading.Lock()
    threading.Thread(target=_stop, args=[control, process.pid, stopping], daemon=True).start()
    _record(folder, STARTED, process.pid)
    code = process.wait()
    stopping.acquire()  # for good, since the group's id may now become another's
    output.copy()
    for number in endings:
        signal.signal(number, signal.SIG_DFL)
    try:
        return _record(folder, ENDED, {"code": code, "seconds": max(time.time() - began, 0)})
    finally:
        os.unlink(os.path.join(folder, CONTROL))


def _stop(control: int, group: int, stopping: "threading.Lock") -> None:
    os.read(control, 1)
    with stopping, contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGTERM)
        os.killpg(group, signal.SIGCONT)
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.02)
            os.killpg(group, 0)
        os.killpg(group, signal.SIGKILL)


def _record(folder: str, name: str, value: object) -> None:
    """With a full disk this waits for room. The hub takes the command as running meanwhile."""
    path = os.path.join(folder, name)
    while True:
        try:
            with open(f"{path}.new", "w") as file:
                json.dump(value, file)
                file.flush()
                os.fsync(file.fileno())
            return os.replace(f"{path}.new", path)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
        time.sleep(_ROOM_SECONDS)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
