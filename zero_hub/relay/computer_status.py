"""How things stand on a computer, for lists of them."""

import json
from dataclasses import dataclass

from zero_hub.relay import connection, remote
from zero_hub.relay.calls import Captured
from zero_hub.relay.computers import LOCAL, Computer
from zero_hub.relay.home import Home
from zero_hub.relay.remote_guard import Guarded

_PATIENCE_SECONDS = 4


@dataclass(frozen=True)
class Standing:
    name: str
    url: str | None
    asks: int | None
    """How many are open, or None if it could not be asked."""
    problem: str = ""


def look(computer: Computer | None, env: dict[str, str]) -> Standing:
    """Ask a computer, or with None this one. That starts no hub."""
    name, url = (computer.name, computer.url) if computer else (LOCAL, None)
    output, argv = Captured({}, ""), ["list", "--json"]
    try:
        if computer:
            from zero_hub.relay.wss import RemoteChannel

            remote.require_person(env)
            channel: connection.Channel | None = RemoteChannel(computer, _PATIENCE_SECONDS)
        else:
            channel = connection.connect(Home.of(env))
        if channel is None:
            return Standing(name, url, None, "The hub is not running.")
        connection.converse(channel, argv, Guarded(output, argv, name))
        asks = json.loads(output.streams[1])["data"]["asks"]
        return Standing(name, url, sum(ask["state"] == "open" for ask in asks))
    except (connection.Cut, connection.RunsLocally, ValueError, KeyError, TypeError):
        return Standing(name, url, None, "It did not list its asks.")
    except connection.Failure as failure:
        return Standing(name, url, None, str(failure))
