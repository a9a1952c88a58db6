"""A task as it is stored."""

from enum import StrEnum
from pathlib import Path
from typing import Literal

import msgspec

from zero_hub.api import Permission, TaskInfo
from zero_hub.api.agents import Cause, Profile

Budget = float | Literal["none"]
"""A cap in US dollars, or `none` for no cap, not even the default one."""


class Fact(msgspec.Struct, frozen=True, omit_defaults=True):
    pass


class TurnFailure(Fact, frozen=True):
    """Why the last turn failed. With no `retry_at`, the task waits for a send or a resume."""

    text: str
    tries: int = 1
    retry_at: float | None = None
    cause: Cause | None = None


class Note(Fact, frozen=True):
    text: str
    waiting: bool = False
    needs: str = ""


class Mark(Fact, frozen=True):
    """A `zero done` or `zero blocked`. While it has a `token`, it is not confirmed."""

    kind: Literal["done", "blocked"]
    text: str
    at: float
    token: str = ""


class IssueState(StrEnum):
    YOU = "you"
    OVER = "over"
    WORKING = "working"
    WAITING = "waiting"
    PARKED = "parked"
    DONE = "done"


class IssueRow(Fact, frozen=True):
    ticket: str
    state: IssueState
    text: str
    at: float


class AllowedPrefix(Fact, frozen=True):
    """Commands that `zero run` may run unasked: those that start with these words, here."""

    folder: str
    words: tuple[str, ...]


class LeftProcess(Fact, frozen=True):
    """A program that a task started, and that was not ended since the person may be using it."""

    pid: int
    started: float
    command: str


class LineCounts(Fact, frozen=True):
    additions: int
    deletions: int


class Rounds(Fact, frozen=True):
    """The turns that a task has set off itself since a human's last word."""

    count: int = 0
    cost_before: float = 0
    stopped: bool = False
    hops: int = 0
    """How many messages between tasks led up to its latest turn, one after another."""


class Fork(Fact, frozen=True):
    """Where a task branched off another."""

    source: str
    through: int
    """The last entry that they share, in the source's transcript."""
    copied: int
    """The same, in the task's own."""
    session: str | None = None
    """The source's, while the provider is to fork that."""
    told: bool = False
    """Whether a turn that had the history has completed."""

    @property
    def mode(self) -> str:
        return "resume" if self.session else "copy"


class Task(Fact, frozen=True):
    id: str
    label: str
    provider: str
    folder: str
    permission: Permission
    created: float
    model: str | None = None
    effort: str | None = None
    session: str | None = None
    """The provider's id for the conversation."""
    lead: str | None = None
    started_by: str | None = None
    """The task that started it, which may adopt it again unasked."""
    workspace: str | None = None
    ticket: str = ""
    where: str = ""
    attrs: dict[str, str] = {}
    issues: tuple[IssueRow, ...] = ()
    note: Note | None = None
    mark: Mark | None = None
    ending: str = ""
    """The word of the last turn's ending line."""
    ended_at: float | None = None
    last_sentence: str = ""
    continued: int = 0
    """How many turns in a row the hub has started because the last ended `[zero: working]`."""
    rounds: Rounds = Rounds()
    held_by_person: bool = False
    """Whether its last pause or interrupt was the person's own, and so is no news to them."""
    seen_as: str = ""
    """The group that it was in when the person saw it. Empty if they have not since its turn."""
    stall_untold: bool = False
    """Whether the person is still to be notified, should it stall before its next turn."""
    person_wrote_at: float = 0
    sent_back: bool = False
    """Whether the worker has just been asked to add its ending line."""
    report_read_at: float | None = None
    """When its lead got its last report, or with no lead, the person saw it done."""
    failure: TurnFailure | None = None
    interrupted: bool = False
    paused_at: float | None = None
    archived_at: float | None = None
    allowances: tuple[AllowedPrefix, ...] = ()
    may_reply: bool = False
    """Whether the person has allowed every `zero reply` of its."""
    cost: float | None = None
    tokens: int | None = None
    cost_estimated: bool = False
    reported_cost: float | None = None
    reported_tokens: int | None = None
    """The totals of its provider's last `Usage`, which unlike `cost` and `tokens` may fall."""
    budget: Budget | None = None
    workers_cost: float = 0
    """What the tasks that it pays for have spent, which counts towards its budget."""
    sponsors: tuple[str, ...] = ()
    """Its former leads. A task took it from them, so their budgets still cover it."""
    profile: Profile = Profile()
    worktree: str | None = None
    permission_once_trusted: Permission | None = None
    """The level that it gets in place of `plan`, when the person agrees to a stranger's code."""
    awaits_trust: bool = False
    """Whether it takes no turn until they agree."""
    fork: Fork | None = None
    stopgap_label: str = ""
    """The label that the hub made up, until a title has had its chance to replace it."""
    terminal: bool = False
    """Whether its agent runs in its own interface, for `zero attach`."""
    left_running: tuple[LeftProcess, ...] = ()
    lines: LineCounts | None = None
    """The size of `zero diff` when its last turn ended. None if there was nothing in it."""
    refusal: str = ""
    """What its agent is told of input that the model refused, until a turn completes."""
    permission_note: str = ""
    """How its agent falls short of `permission`."""

    @property
    def held(self) -> bool:
        """Whether its mailbox waits for someone to let it go on."""
        stopped = self.interrupted or self.awaits_trust
        return stopped or self.paused_at is not None or self.archived_at is not None

    @property
    def failure_holds_mail(self) -> bool:
        """Refused input has been set aside, so it keeps nothing else from going."""
        return self.failure is not None and self.failure.cause is not Cause.REFUSED

    @property
    def begins_afresh(self) -> bool:
        """Whether its conversation was given up, since refused input could not be taken out."""
        return bool(self.refusal) and self.session is None

    @property
    def marked(self) -> Literal["done", "blocked"] | None:
        """What it has marked itself as, once that is confirmed."""
        return self.mark.kind if self.mark and not self.mark.token else None

    @property
    def left_nothing_open(self) -> bool:
        """Whether its last turn ended with no question, obstacle or next step."""
        blocked = self.mark is not None and self.mark.kind == "blocked"
        trouble = blocked or self.failure or self.last_sentence.endswith("?")
        return self.ending in ("", "waiting", "done") and not trouble

    @property
    def retrying(self) -> bool:
        return self.failure is not None and self.failure.retry_at is not None

    @property
    def name(self) -> str:
        """For messages: `t_abc123 (Fix the parser)`."""
        return f"{self.id} ({self.label})"

    def exceeds(self, other: "Task") -> bool:
        """Whether it may do anything that the other may not."""
        return self.permission.exceeds(other.permission) or self.profile.exceeds(other.profile)

    def info(self) -> TaskInfo:
        restricted = Profile().exceeds(self.profile)
        return TaskInfo(self.id, self.label, Path(self.folder), self.permission, restricted)
