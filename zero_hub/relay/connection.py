"""A connection to the hub, which carries one call there and its output back."""

import _socket
import time

from zero_hub import __version__
from zero_hub.relay import wire
from zero_hub.relay.home import Home, SocketAddress
from zero_hub.relay.terminal import Terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

RECONNECT_SECONDS = 600
_LOOK_SECONDS = 2  # of silence, after which we look at whether the hub is frozen
_SILENT_SECONDS = 30
INVALID, NOT_AUTHORISED = 2, 3  # exit codes with `--json`


class RelayError(Exception):
    """A call that failed on the way to the hub."""

    def __init__(self, code: str, message: str, json_exit: int = 1) -> None:
        super().__init__(message)
        self.code = code
        self.json_exit = json_exit

    def report(self, argv: list[str], terminal: Terminal) -> int:
        from zero_hub.relay.call_output import failure

        as_json = wire.wants_json(argv)
        output = failure(self.code, str(self), {}, as_json=as_json, json_exit=self.json_exit)
        return output.write(terminal)


class ConnectionLost(RelayError):
    """The connection dropped during a call that cannot be resumed."""


class HubUnresponsive(RelayError):
    """A hub holds the home, and has not taken the call."""


def check_silence(home: Home, since: float) -> None:
    """Give up on a silent hub: soon if it is frozen, and later if it may only be busy."""
    waited = time.monotonic() - since
    if waited < _LOOK_SECONDS:
        return
    from zero_hub.relay import hub_process

    process = hub_process.find(home)
    if process and hub_process.is_frozen(process):
        raise HubUnresponsive(
            "hub_unresponsive",
            f"The hub (pid {process.pid}) is frozen, and does not answer. "
            f"Let it go on with `kill -CONT {process.pid}`, or end it with `zero hub stop`.",
        )
    if waited > _SILENT_SECONDS:
        raise HubUnresponsive(
            "hub_unresponsive",
            f"The hub has not answered for {_SILENT_SECONDS} seconds. "
            "See `zero hub logs`, or end it with `zero hub stop`.",
        )


class RunsLocally(RelayError):
    """The command runs in the caller's own process. `zero` catches this and runs it there."""

    def __init__(self, argv: list[str], terminal: Terminal) -> None:
        super().__init__("invalid_input", "That command runs only in a terminal.", INVALID)
        self.argv = argv
        self.terminal = terminal


class HubChannel:
    """A connection to the hub's socket."""

    lossless = True
    """Whether all that the hub sent arrives, even if the connection then ends."""

    def __init__(self, home: Home) -> None:
        self._socket = _socket.socket(_socket.AF_UNIX)
        self._buffer = bytearray()
        self._home = home
        self._socket.settimeout(_LOOK_SECONDS)  # until the hub's first frame
        try:
            with SocketAddress(home) as address:
                self._patiently(lambda: self._socket.connect(address))
        except (OSError, HubUnresponsive):
            self._socket.close()
            raise

    def _patiently(self, step: "Callable[[], T]") -> "T":
        since = time.monotonic()
        while True:
            try:
                return step()
            except (TimeoutError, BlockingIOError):  # the latter when its backlog is full
                check_silence(self._home, since)
                time.sleep(0.01)

    def send(self, kind: bytes, payload: bytes) -> None:
        left = memoryview(wire.frame(kind, payload))

        def send_some() -> int:
            return self._socket.send(left)

        try:
            while left:
                left = left[self._patiently(send_some) :]
        except OSError:
            return  # the next `receive` gives the hub's last frames, or the end

    def receive(self) -> tuple[bytes, bytes] | None:
        """The next frame, or None once the hub has gone."""
        buffer = self._buffer
        while len(buffer) < (end := wire.HEADER_BYTES + int.from_bytes(buffer[1:5])):
            try:
                chunk = self._patiently(lambda: self._socket.recv(1 << 16))
                self._socket.settimeout(None)
            except OSError:
                return None
            if not chunk:
                return None
            buffer += chunk
        kind, payload = bytes(buffer[:1]), bytes(buffer[wire.HEADER_BYTES : end])
        del buffer[:end]
        return kind, payload

    def hang_up(self) -> None:
        """End the call from another thread."""
        try:
            self._socket.shutdown(_socket.SHUT_RDWR)
        except OSError:
            return  # it has ended

    def close(self) -> None:
        self._socket.close()


def connect(home: Home) -> HubChannel | None:
    """Connect to the hub, or give None if none is running."""
    try:
        return HubChannel(home)
    except (FileNotFoundError, ConnectionError, NotADirectoryError):
        return None
    except OSError as error:
        raise RelayError(
            "hub_unreachable",
            f"Cannot reach the hub at {home.socket}: {error.strerror}. "
            "Inside a sandbox, use the `zero_` MCP tools.",
        ) from None


def resume(
    outcome: int | list[str], terminal: Terminal, reconnect: "Callable[[], HubChannel]"
) -> int:
    """Go on with a call until it has an exit code."""
    while isinstance(outcome, list):
        try:
            again = send_call(reconnect(), outcome, terminal)
        except ConnectionLost:
            continue  # a call to resume with is safe to repeat
        outcome = outcome if again is None else again
    return outcome


def send_call(channel: HubChannel, argv: list[str], terminal: Terminal) -> int | list[str] | None:
    """Make one call and give its exit code.

    If the hub goes away, give the call to resume with, or None if it had not taken this one.
    """
    try:
        terminal.connected(channel.hang_up)
        return _exchange_frames(channel, argv, terminal)
    finally:
        channel.close()


def _exchange_frames(
    channel: HubChannel, argv: list[str], terminal: Terminal
) -> int | list[str] | None:
    variables = [f"{name}={value}" for name, value in terminal.env.items()]
    head = [wire.PROTOCOL, __version__, terminal.python, terminal.flags(), terminal.folder()]
    channel.send(wire.CALL, wire.pack([*head, str(len(argv)), *argv, *variables]))
    again, taken = None, not channel.lossless
    while received := channel.receive():
        kind, payload = received
        if kind == wire.TAKEN:
            taken = True
        elif kind == wire.STDOUT:
            terminal.write(1, payload)
        elif kind == wire.STDERR:
            terminal.write(2, payload)
        elif kind == wire.PAGE:
            terminal.page(payload)
        elif kind == wire.EXIT:
            return int(payload)
        elif kind == wire.RESUME:
            again = wire.unpack(payload)
        elif kind == wire.LOCAL:
            raise RunsLocally(argv, terminal)
        else:
            try:
                channel.send(wire.DATA, terminal.answer(kind, wire.unpack(payload)))
            except OSError as error:
                channel.send(wire.FAILED, wire.pack([error.strerror or str(error)]))
    if taken and again is None:
        raise ConnectionLost(
            "hub_stopped",
            "The hub stopped before it answered, so the command may or may not have taken effect. "
            "Check, then run it again if need be; `zero hub logs` may say why.",
        )
    return again
