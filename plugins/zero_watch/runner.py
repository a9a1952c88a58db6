"""Runs one watched command and records how it ended: `python runner.py FOLDER COMMAND...`.

It is a process of the caller's, so it outlives the hub, and it imports nothing of Zero Hub's. It
holds the pipe `control` open: while that has a reader the runner lives, and a byte stops the
command. So the hub never acts on a process id, which a reboot or a sandbox would make wrong.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time

CONTROL, OUTPUT, STARTED, REFUSED, ENDED = "control", "output.log", "started", "refused", "ended"
GRACE_SECONDS = 3


def main(folder: str, argv: list[str]) -> None:
    control = os.open(os.path.join(folder, CONTROL), os.O_RDWR)
    # Handling these also undoes, for the command, the way that a shell's `&` ignores some.
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, lambda *_: os.write(control, b"!"))
    began = time.time()
    try:
        with open(os.path.join(folder, OUTPUT), "ab") as output:
            process = subprocess.Popen(argv, stdout=output, stderr=output, start_new_session=True)
    except OSError as error:
        return _record(folder, REFUSED, error.strerror)
    stopping = threading.Lock()
    threading.Thread(target=_stop, args=[control, process.pid, stopping], daemon=True).start()
    _record(folder, STARTED, process.pid)
    code = process.wait()
    with stopping:
        return _record(folder, ENDED, {"code": code, "seconds": time.time() - began})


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
    path = os.path.join(folder, name)
    with open(f"{path}.new", "w") as file:
        json.dump(value, file)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.new", path)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
