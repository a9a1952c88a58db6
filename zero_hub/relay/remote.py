"""Carries one call to another computer's hub."""

import gc
import time

from zero_hub.relay import connection
from zero_hub.relay.computers import Computer
from zero_hub.relay.connection import NOT_AUTHORISED, HubChannel, RelayError
from zero_hub.relay.home import Home
from zero_hub.relay.remote_guard import GuardedTerminal
from zero_hub.relay.terminal import Terminal

_LONGEST_PAUSE = 3.0


def call(computer: Computer, argv: list[str], terminal: Terminal) -> int:
    """Make a call, and go on with it for as long as it can be resumed."""
    gc.disable()  # importing makes many objects and no garbage
    try:
        from zero_hub.relay.wss import RemoteChannel
    finally:
        gc.enable()

    guarded = GuardedTerminal(terminal, argv, computer.name)
    try:
        outcome = connection.send_call(RemoteChannel(computer), argv, guarded)
    except connection.ConnectionLost:
        raise RelayError(
            "connection_lost",
            f"The connection to {computer.name} dropped before it answered, so the command may or "
            "may not have taken effect. Check, then run it again if need be.",
        ) from None
    assert outcome is not None  # only a lossless channel can tell that a call never arrived
    return connection.resume(outcome, guarded, lambda: _reconnect(computer))


def require_person(env: dict[str, str]) -> None:
    """Refuse a call from a task. A task can clear its variables, so the local hub is asked too."""
    if not env.get("ZERO_TASK"):
        channel = connection.connect(Home.of(env))
        if channel is None or connection.send_call(
            channel, ["hub", "person"], _SilentTerminal()
        ) in (
            0,
            None,
        ):
            return
    raise RelayError(
        "not_authorised",
        "Only the person may use other computers, and the call came from a task. "
        "Ask them with `zero ask`.",
        NOT_AUTHORISED,
    )


class _SilentTerminal(Terminal):
    def __init__(self) -> None:
        self.env = {}

    def write(self, stream: int, data: bytes) -> None:
        return


def _reconnect(computer: Computer) -> HubChannel:
    from zero_hub.relay.wss import RemoteChannel, Unreachable

    # Not a deadline by the clock: a laptop that slept through it should still try.
    pause, waited = 0.1, 0.0
    while True:
        time.sleep(pause)
        try:
            return RemoteChannel(computer)
        except Unreachable:
            waited += pause
            if waited > connection.RECONNECT_SECONDS:
                raise
        pause = min(pause * 1.5, _LONGEST_PAUSE)
