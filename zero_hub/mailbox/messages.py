"""What a mailbox holds."""

from dataclasses import dataclass
from enum import StrEnum

import msgspec

from zero_hub.api.sources import Cause

MESSAGE_PREFIX = "m_"
EVENT_PREFIX = "e_"
DELIVERY_PREFIX = "d_"


class MessageKind(StrEnum):
    PERSON = "person"
    LEAD = "lead"
    """From a task that leads this one."""
    TASK = "task"
    """From any other task."""
    ANSWER = "answer"
    HUB = "hub"
    SCRIPT = "script"
    REPORT = "report"
    """How a worker's turn ended."""
    NOTICE = "notice"
    """About a follow: how its topic stands, trouble, recovery."""
    EVENT = "event"


FROM_TOPICS = (MessageKind.EVENT, MessageKind.NOTICE)
DELIVERED_WHOLE = (
    MessageKind.PERSON,
    MessageKind.LEAD,
    MessageKind.TASK,
    MessageKind.ANSWER,
    MessageKind.HUB,
)
"""The kinds that are delivered whole. The rest share the digest's bounded room."""


class Fate(StrEnum):
    QUEUED = "queued"
    DRAFT = "draft"
    """In the queue, and not to go until its writer says so."""
    FROZEN = "frozen"
    """In the batch of a turn that has not ended."""
    DELIVERED = "delivered"
    HELD = "held"
    """From a stranger, until the person releases it."""
    STOPPED = "stopped"
    """Behind a tripped breaker."""
    REPLACED = "replaced"
    OWN = "own"
    FILTERED = "filtered"
    REPEATED = "repeated"
    """The task has it from another topic."""
    DISCARDED = "discarded"
    SEEN = "seen"
    """A command had already shown it to the task."""
    PENDING = "pending"
    """In a rule's queue. This and the rest are fates in a rule's mailbox."""
    STARTED = "started"
    """It started the task that its title names."""
    PASSED_ON = "passed-on"
    """It went to its item's task, which its title names."""
    SKIPPED = "skipped"
    """It started nothing, and its title says why."""


WAITING = (Fate.QUEUED, Fate.DRAFT)
"""The fates of the messages that are in a task's queue."""


class Quote(msgspec.Struct, frozen=True):
    """Outside text, under a title in the hub's own words."""

    title: str
    text: str


class Attachments(msgspec.Struct, frozen=True, omit_defaults=True):
    """What goes with a message. Paths are absolute."""

    images: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    quotes: tuple[Quote, ...] = ()


@dataclass(frozen=True, slots=True)
class Message:
    """A row of a mailbox. An event's text is in the table of events."""

    id: int
    task: str
    kind: MessageKind
    fate: Fate
    at: float
    due: float | None
    """When it starts a turn. With None it only goes along with others."""
    title: str
    """A line in the hub's own words."""
    text: str
    peer: str
    """The topic or task that it came from."""
    subject: str | None
    """A newer message from the same peer on the same subject replaces it."""
    event: int | None
    delivery: str | None
    tries: int
    """How many turns it has been handed to."""
    place: int | None = None
    """Where it was moved to in the queue. Otherwise its id is its place."""
    cause: Cause = ""
    hops: int = 0
    """How many messages between tasks led up to it, one after another, with itself."""
    enclosed: Attachments | None = None

    @property
    def name(self) -> str:
        return f"{EVENT_PREFIX}{self.event}" if self.event else f"{MESSAGE_PREFIX}{self.id}"


def parse_id(typed: str, prefix: str) -> int | None:
    """The number in an id like `e_12`."""
    digits = typed.strip().removeprefix(prefix)
    usable = digits != typed.strip() and digits.isdecimal() and len(digits) < 18
    return int(digits) if usable else None
