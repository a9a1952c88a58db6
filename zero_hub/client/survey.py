"""How things stand on a computer, for lists of them."""

import json
from dataclasses import dataclass

from zero_hub.client import relay, remote
from zero_hub.client.calls import Captured
from zero_hub.client.computers import LOCAL, Computer
from zero_hub.client.guard import Guarded, RunsHere
from zero_hub.client.home import Home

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
            from zero_hub.client.wss import RemoteChannel

            remote.require_person(env)
            channel: relay.Channel | None = RemoteChannel(computer, _PATIENCE_SECONDS)
        else:
            channel = relay.connect(Home.of(env))
        if channel is None:
            return Standing(name, url, None, "The hub is not running.")
        relay.converse(channel, argv, Guarded(output, argv, name))
        asks = json.loads(output.streams[1])["data"]["asks"]
        return Standing(name, url, sum(ask["state"] == "open" for ask in asks))
    except (relay.Cut, RunsHere, ValueError, KeyError, TypeError):
        return Standing(name, url, None, "It did not list its asks.")
    except relay.Failure as failure:
        return Standing(name, url, None, str(failure))
