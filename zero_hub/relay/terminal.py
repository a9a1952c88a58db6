"""The caller's side of a call: its folder, environment, streams and files."""

import os
import sys

from zero_hub.relay import wire

TYPE_CHECKING = False  # importing `typing` would slow every call
if TYPE_CHECKING:
    from collections.abc import Callable

RUN_MARKER = "ZERO_RUN"
"""Set for an agent's processes, so that the hub can find and end them all."""
_NO_SUCH_PROGRAM = 127


class Terminal:
    """This process's folder, environment and streams. Failures are `OSError`s."""

    python = sys.executable

    def __init__(self) -> None:
        self.env = dict(os.environ)

    def connected(self, hang_up: "Callable[[], None]") -> None:
        """Called before each call is sent, with a function that ends it from any thread."""

    def folder(self) -> str:
        try:
            return os.getcwd()
        except OSError:
            return ""

    def flags(self) -> str:
        names = (wire.STDIN_IS_TERMINAL, wire.STDOUT_IS_TERMINAL, wire.STDERR_IS_TERMINAL)
        flags = "".join([name for stream, name in enumerate(names) if os.isatty(stream)])
        if wire.STDOUT_IS_TERMINAL not in flags:
            return flags
        return f"{flags}{wire.CAN_PAGE}{os.get_terminal_size(1).columns}"

    def write(self, stream: int, data: bytes) -> None:
        left = memoryview(data)
        while left:
            try:
                left = left[os.write(stream, left) :]
            except BlockingIOError:  # Node leaves the pipes that it shares non-blocking
                import select

                select.select([], [stream], [])

    def page(self, data: bytes) -> None:
        """Show output in the person's pager, which has Ctrl-C to itself meanwhile."""
        import signal
        import subprocess

        pager = self.env.get("GIT_PAGER", self.env.get("PAGER", "less"))
        if pager and self.env.get("TERM") != "dumb":
            usual = signal.signal(signal.SIGINT, lambda number, frame: None)
            env = {"LESS": "FRX", **self.env}
            paged = subprocess.run(pager, shell=True, input=data, env=env, check=False)
            signal.signal(signal.SIGINT, usual)
            if paged.returncode != _NO_SUCH_PROGRAM:
                return
        self.write(1, data)

    def read(self, path: str, count: int) -> bytes:
        with open(0, "rb", closefd=False) if path == "-" else open(path, "rb") as file:
            return file.read(count)

    def check_readable(self, path: str) -> None:
        try:
            os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
        except FileNotFoundError:
            return

    def prompt(self, question: str, secret: bool) -> str:
        import getpass

        if os.isatty(0):
            if secret:
                try:
                    return getpass.getpass(question)
                except EOFError:
                    raise OSError("the input ended") from None
            self.write(2, question.encode())
        line = sys.stdin.readline()
        if not line:
            raise OSError("the input ended")
        return line.rstrip("\r\n")

    def launch(self, argv: list[str]) -> int:
        import subprocess

        # The shell exits at once, so the program is no longer among an agent's descendants.
        started = subprocess.run(
            ["/bin/sh", "-c", '"$@" </dev/null >/dev/null 2>&1 & echo $!', "sh", *argv],
            cwd=self.folder() or None,
            env={name: value for name, value in self.env.items() if name != RUN_MARKER},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            start_new_session=True,
            check=True,
        )
        return int(started.stdout)

    def answer(self, kind: bytes, fields: list[str]) -> bytes:
        """Do what a request from the hub asks."""
        if kind == wire.READ:
            return self.read(fields[1], int(fields[0]))
        if kind == wire.READABLE:
            self.check_readable(fields[0])
            return b""
        if kind == wire.PROMPT:
            return wire.pack([self.prompt(fields[1], bool(fields[0]))])
        if kind == wire.LAUNCH:
            return str(self.launch(fields)).encode()
        raise OSError("this version of `zero` cannot do that")
