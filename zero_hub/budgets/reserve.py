"""The share of a subscription's usage windows that is kept for the person."""

import msgspec

from zero_hub.api.agents import Limit

# No report comes while turns wait, so a window that names no reset is tried again after this.
_UNKNOWN_RESET_SECONDS = 3600


class UsageWindows(msgspec.Struct, frozen=True):
    """A provider's usage limits, as its CLI last reported them."""

    at: float
    limits: tuple[Limit, ...]


def window_in_reserve(
    windows: UsageWindows, percent: float, now: float
) -> tuple[Limit, float] | None:
    """Of the windows with less than `percent` left, the one that resets last, and when it does."""
    low = [
        (limit, limit.resets_at or windows.at + _UNKNOWN_RESET_SECONDS)
        for limit in windows.limits
        if max(round(100 * (1 - limit.used), 6), 0) < percent
    ]
    return max((each for each in low if each[1] > now), key=lambda each: each[1], default=None)
