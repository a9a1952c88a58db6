"""The share of a subscription's usage windows that is kept for the person."""

import time

import msgspec

from zero_hub.api.agents import Limit
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.tasks.model import Task

# No report comes while turns wait, so a window that names no reset is tried again after this.
_UNKNOWN_RESET_SECONDS = 3600


class UsageWindows(msgspec.Struct, frozen=True):
    """A provider's usage limits, as its CLI last reported them."""

    at: float
    limits: tuple[Limit, ...]


def reserve_hold(
    task: Task, windows: UsageWindows, percent: float, now: float, mailbox: Mailbox
) -> tuple[str, float] | None:
    """Why a turn waits for a window with less than `percent` left, and until when."""
    low = [
        (limit.resets_at or windows.at + _UNKNOWN_RESET_SECONDS, limit)
        for limit in windows.limits
        if max(round(100 * (1 - limit.used), 6), 0) < percent
    ]
    last = max((each for each in low if each[0] > now), key=lambda each: each[0], default=None)
    if last is None or mailbox.person_is_asking(task.id):
        return None
    resets_at, window = last
    reason = (
        f"Waits until {time.strftime('%H:%M on %a', time.localtime(resets_at))}: "
        f"{task.provider}'s {window.name} window has {max(1 - window.used, 0):.0%} left, "
        "which is kept for you. Your own messages go through."
    )
    return reason, resets_at
