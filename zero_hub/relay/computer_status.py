"""Checks whether a computer answers and how many asks are open there."""

import json
from dataclasses import dataclass

from zero_hub.relay import connection, remote
from zero_hub.relay.calls import CapturedTerminal
from zero_hub.relay.computers import LOCAL, Computer
from zero_hub.relay.home import Home
from zero_hub.relay.remote_guard import GuardedTerminal

_TIMEOUT_SECONDS = 4


@dataclass(frozen=True)
class ComputerStatus:
    name: str
    url: str | None
    asks: int | None
    """How many are open, or None if it could not be asked."""
    problem: str = ""


def check(computer: Computer | None, env: dict[str, str]) -> ComputerStatus:
    """Check a paired computer, or this one if given None. No hub is started."""
    name, url = (computer.name, computer.url) if computer else (LOCAL, None)
    output, argv = CapturedTerminal({}, ""), ["list", "--json"]
    try:
        if computer:
            from zero_hub.relay.wss import RemoteChannel

            remote.require_person(env)
            channel: connection.HubChannel | None = RemoteChannel(computer, _TIMEOUT_SECONDS)
        else:
            channel = connection.connect(Home.of(env))
        if channel is None:
            return ComputerStatus(name, url, None, "The hub is not running.")
        connection.send_call(channel, argv, GuardedTerminal(output, argv, name))
        asks = json.loads(output.streams[1])["data"]["asks"]
        return ComputerStatus(name, url, sum(ask["state"] == "open" for ask in asks))
    except (connection.ConnectionLost, connection.RunsLocally, ValueError, KeyError, TypeError):
        return ComputerStatus(name, url, None, "It did not list its asks.")
    except connection.RelayError as failure:
        return ComputerStatus(name, url, None, str(failure))
