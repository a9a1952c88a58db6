"""Tracks GitHub's rate limits, and works out how often a topic may be read."""

import bisect
import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

LOW = 0.2
"""Under this share of a quota, reads slow down: the agents' own `gh` draws on the same one."""
RESERVE = 0.05
"""This share is left to the agents altogether."""
SHARE = 0.25
"""What the hub means to use of each quota. Speed and sweeps get only what is spare within it."""
MANY_TOPICS = 25
_QUIET_POLLS = 3
_MOST_QUIET_POLLS = 16
"""With the read and the settle time, a quiet topic is then heard within three minutes."""
_QUIET_TOPICS_A_POLL = 60
CROWD = 500
"""With more topics, active ones and the slow query go at half speed, to keep to `SHARE`."""
LONGEST_WAIT = 3600
"""No limit of GitHub's lasts longer, whatever a header says."""
_SMALLEST_BATCH = 5
_REGROW_SECONDS = 600
_REQUESTS_IN_A_READ = 3


class Urgency(IntEnum):
    """How many requests in the last minute still leave room for a read. GitHub allows 900."""

    SWEEP = 550
    SCHEDULED = 750
    ASKED = 850


@dataclass
class Quota:
    """One hourly quota. An Enterprise Server may have none."""

    limit: int = 0
    remaining: int = 0
    reset: float = 0
    charged: deque[float] = field(default_factory=lambda: deque(maxlen=4000))
    """When the hub's own requests were charged. Nearly all its queries cost one point."""

    def has_spare(self, share: float, seconds: float, now: float) -> bool:
        """Whether over that span the hub has spent at a rate under that share of the quota."""
        spent = len(self.charged) - bisect.bisect(self.charged, now - seconds)
        return not self.limit or spent < share * self.limit * seconds / 3600

    def note(self, headers: Mapping[str, str]) -> None:
        said = [headers.get(f"x-ratelimit-{name}", "") for name in ("limit", "remaining", "reset")]
        if all(value.isdecimal() for value in said):
            self.limit, self.remaining, self.reset = map(int, said)

    def under(self, share: float, now: float) -> bool:
        return now < self.reset and self.remaining < share * self.limit

    def until_reset(self, now: float) -> float:
        return min(max(self.reset - now, 0), LONGEST_WAIT) + 1


@dataclass
class BatchSize:
    """How many topics go in one query. A timeout costs extra points, so it halves the size."""

    full: int
    _cut_to: int = 0
    _cut_at: float = 0

    def at(self, now: float) -> int:
        """It doubles again every ten minutes."""
        doublings = min(max(int((now - self._cut_at) // _REGROW_SECONDS), 0), 10)
        return min(self._cut_to << doublings, self.full) or self.full

    def timed_out(self, size: int, now: float) -> None:
        self._cut_to, self._cut_at = max(size // 2, _SMALLEST_BATCH), now


class RateLimits:
    """The hourly quotas of one token on one host, and its requests in the last minute."""

    def __init__(self) -> None:
        self.rest = Quota()
        self.graphql = Quota()
        self.search = Quota()
        """Unlike the others, it is for a minute."""
        self._sent: deque[float] = deque(maxlen=1000)

    def sent(self, now: float) -> None:
        self._sent.append(now)

    def has_room(self, urgency: Urgency, now: float, poll: float) -> bool:
        return len(self._sent) < urgency or abs(now - self._sent[-urgency]) >= _minute(poll)

    def summary(self, now: float) -> str:
        quotas = {"REST": self.rest, "GraphQL": self.graphql}
        left = [
            f"{each.remaining if now < each.reset else each.limit:,} of {each.limit:,} {name}"
            for name, each in quotas.items()
            if each.limit
        ]
        return f"quota left: {', '.join(left)}" if left else ""


def poll_interval(
    poll: float, topics: int, rest: Quota, now: float, *, quiet: bool, probed: bool, token: bool
) -> float:
    """Seconds to a topic's next read: a multiple of `poll`, so that reads fall due together."""
    wait = poll
    if quiet and topics > MANY_TOPICS:
        wait *= min(max(topics // _QUIET_TOPICS_A_POLL, _QUIET_POLLS), _MOST_QUIET_POLLS)
    elif topics > CROWD:
        wait *= 2
    if not token and rest.limit:
        # With no token even a 304 is charged. One request in four is kept for what changed.
        wait = max(wait, 3600 * topics * (_REQUESTS_IN_A_READ + 1) / (rest.limit * (1 - LOW)))
    elif not probed:
        wait = max(wait, _minute(poll) * topics * _REQUESTS_IN_A_READ / 500)
    if token and rest.under(LOW, now):
        wait *= 6
    return math.ceil(round(wait / poll, 6)) * poll


def _minute(poll: float) -> float:
    """The rate window in seconds. Polls under a second mean a local server, so it shrinks too."""
    return 60 * min(poll, 1)
