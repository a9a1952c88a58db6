"""Shares one API method's rate limit among the topics, first come first served."""

import math

_POLLING_SHARE = 0.8  # the rest is for pushes, new follows and further pages


def polling_interval(least: float, topics: int, per_minute: float) -> float:
    """The seconds between reads at which this many topics fit in a method's limit."""
    return max(least, 60 * topics / (per_minute * _POLLING_SHARE))


class Limiter:
    """A token bucket with a queue. While topics wait, only the one that came first may call.

    Nobody sleeps here: a topic that is refused is told when to come back, and keeps its place.
    """

    def __init__(self, per_minute: float) -> None:
        self.queue: list[str] = []
        self._gap = 60 / per_minute
        self._burst = max(per_minute / 2, 1)
        self._tokens = self._burst
        self._counted_at = -math.inf
        self._paused_until = -math.inf

    def take(self, topic: str | None, now: float) -> float:
        """0 if the call may be made now, else the seconds to wait.

        A call with no topic has someone waiting on it, so only Slack's own refusal stops it.
        """
        tokens = self._refilled(now)
        if topic is None:
            wait = max(self._paused_until - now, 0)
        else:
            if topic not in self.queue:
                self.queue.append(topic)
            first_turn = max(self._paused_until - now, (1 - tokens) * self._gap, 0)
            wait = first_turn + self.queue.index(topic) * self._gap
        if not wait:
            self._tokens = max(tokens - 1, 0)
            self.leave(topic)
        return wait

    def refused(self, topic: str | None, now: float, seconds: float) -> None:
        """Slack said to wait. The topic has not had its turn, so it goes back to the front."""
        self._paused_until = max(self._paused_until, now + seconds)
        if topic is not None and topic not in self.queue:
            self.queue.insert(0, topic)

    def has_room(self, now: float) -> bool:
        """Whether an optional call can be made without delaying any topic."""
        idle = not self.queue and now >= self._paused_until
        return idle and self._refilled(now) >= max(self._burst * 0.75, 1)

    def leave(self, topic: str | None) -> None:
        self.queue = [limited for limited in self.queue if limited != topic]

    def _refilled(self, now: float) -> float:
        self._paused_until -= max(self._counted_at - now, 0)  # the clock may have been set back
        earned = max(now - self._counted_at, 0) / self._gap
        self._tokens, self._counted_at = min(self._tokens + earned, self._burst), now
        return self._tokens
