"""Keeps what is asked of a host, while nothing changes, within the forge's `requests_a_minute`."""

import math

from zero_hub.api.forges.driver.hosts import ForgeHost

_KINDS_OF_LOOK = 4
"""Changes, checks, sweeps and lists each get an equal share."""
_LOW_QUOTA = 0.2
_SLOWER = 6


def paced(host: ForgeHost, poll: float, requests: float, polls: int = 1) -> float:
    """The seconds between rounds of so many requests: a multiple of `poll`, and `polls` at least.

    Polls under a second mean a local server, whose allowance grows to match.
    """
    seconds = requests * _KINDS_OF_LOOK * 60 / host.forge.allowance()
    needed = math.ceil(round(seconds / (poll if poll >= 1 else 4), 6))
    return poll * max(polls, needed) * (_SLOWER if _is_low(host) else 1)


def describe_quota(host: ForgeHost) -> str:
    """The value for `Batch.detail`."""
    left = host.api.quota_left
    facts = [
        f"quota left: {left[0]:,} of {left[1]:,}" if left else "",
        "slowed to spare it" if _is_low(host) else "",
        "" if host.api.token else "no token",
    ]
    return "; ".join(filter(None, facts))


def _is_low(host: ForgeHost) -> bool:
    """The agents' own tools draw on the same quota."""
    left = host.api.quota_left
    return left is not None and left[0] < _LOW_QUOTA * left[1]
