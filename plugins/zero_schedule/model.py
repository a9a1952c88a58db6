"""A schedule as it is stored: it is the cursor of a topic of its own."""

import msgspec

from zero_hub.api import format_duration


class Schedule(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    text: str
    due: float
    zone: str | None = None
    """The time zone, as `TZ` would name it. None is the machine's zone."""
    every: float | None = None
    first: float = 0
    """The time that `every` counts from."""
    cron: str | None = None
    set_at: float = 0
    """When `due` was worked out, or 0 if the person gave it as a time on the clock."""
    rewinds: int = 0
    """How often the clock has been set back, after which the same times come again."""
    self_wake: bool = False
    """Whether it is a short one-off that a task set for itself, which may be part of a loop."""

    @property
    def topic(self) -> str:
        return f"schedule:{self.id}"

    @property
    def repeats(self) -> str:
        """How it repeats, in words. This is empty if it does not repeat."""
        if self.cron:
            return f"by cron {self.cron}"
        return f"every {format_duration(self.every)}" if self.every else ""


def encode(schedule: Schedule) -> str:
    return msgspec.json.encode(schedule).decode()


def decode(cursor: str | None) -> Schedule:
    return msgspec.json.decode(cursor or "", type=Schedule)
