"""A pool's job and its status as they go through NATS, with the rules and text for them."""

import os
import re
from pathlib import Path

import msgspec
from msgspec.structs import replace

from zero_hub.api import NEVER, Event, InvalidInput, Permission, one_line
from zero_nats.settings import PoolSettings

KEPT_DAYS = 30
"""How long the server remembers what became of a job."""
STALE_SECONDS = (KEPT_DAYS - 1) * 86400
"""An older job is not started, as the server may have forgotten that it was cancelled or run."""
HEARTBEAT_SECONDS = 60
"""How often a hub says that it still has a job."""
SILENT_SECONDS = 10 * HEARTBEAT_SECONDS
MAX_DEPTH = 5
"""How long a chain of jobs may be, each sent by the task of the one before."""
_FINAL = ("done", "replied", "blocked", "over-to-you", "failed")


class SpawnOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    """The options of `zero spawn` that a sender may give. None names a place or widens rights."""

    label: str | None = None
    ticket: str | None = None
    profile: str | None = None
    provider: str | None = None
    model: str | None = None
    effort: str | None = None


class PoolJob(msgspec.Struct, frozen=True):
    id: str
    pool: str
    text: str
    choices: SpawnOptions = SpawnOptions()
    permission: Permission | None = None
    sent_at: float | None = None
    depth: int = 1

    def __post_init__(self) -> None:
        if not is_id(self.id):
            raise ValueError("that is not a job's id")


class JobStatus(msgspec.Struct, frozen=True):
    """What became of a job. Only one hub can create this, and so comes to own the job."""

    state: str = "queued"
    """`queued`, `cancelled`, `expired`, `taken`, `silent`, `abandoned`, or its task's state."""
    computer: str | None = None
    task: str | None = None
    permission: Permission | None = None
    ended: bool = False
    text: str = ""
    claim: str = ""
    """A random id, by which a hub recognises its own claim after a crash."""
    heard_at: float | None = None
    """When its hub last said that it has the job."""

    def at(self, now: float) -> "JobStatus":
        """Work out `silent` from the last heartbeat, since a silent hub cannot store it."""
        overdue = self.heard_at is not None and now - self.heard_at > SILENT_SECONDS
        return replace(self, state="silent") if overdue and not self.ended else self


class WaitResult(msgspec.Struct, frozen=True):
    """A task, as `zero wait` gives it."""

    state: str
    detail: str = ""
    text: str | None = None
    retrying: bool = False
    archived: bool = False

    @property
    def over(self) -> bool:
        return self.archived or (self.state in _FINAL and not self.retrying)

    @property
    def outcome(self) -> str:
        """How a finished task ended. A deleted task is archived first, so both are `put-away`."""
        return self.state if self.state in _FINAL else "put-away"


def new_id(digits: str = "") -> str:
    """Pass a call's id as `digits` to get the same job id in a retry."""
    return f"p_{digits[:16] or os.urandom(8).hex()}"


def is_id(text: str) -> bool:
    return bool(re.fullmatch("p_[0-9a-f]{16}", text))


def check_id(typed: str) -> str:
    if not is_id(typed):
        raise InvalidInput(f"{one_line(typed, 60)!r} is not a job's id.", "See `zero pool list`.")
    return typed


def topic_of(job: str) -> str:
    return f"pool:{job}"


def granted_permission(job: PoolJob, pool: PoolSettings) -> Permission:
    asked = job.permission or pool.permissions
    return pool.permissions if asked.exceeds(pool.permissions) else asked


def spawn_arguments(job: PoolJob, name: str, pool: PoolSettings, folder: Path) -> list[str]:
    """The sender's text is never read as an option. This hub sets the folder and permissions."""
    options = msgspec.structs.asdict(job.choices) | {
        "provider": job.choices.provider or pool.provider,
        "workspace": pool.workspace,
        "worktree": pool.worktree or ("fresh" if (folder / ".git").exists() else None),
        "permissions": granted_permission(job, pool),
        "origin": f"a job in the pool {name}",
        "idempotency-key": f"pool-{job.id}",
    }
    given = [f"--{key}={value}" for key, value in options.items() if value is not None]
    return ["spawn", *given, "--", job.text]


def cancelled(status: JobStatus) -> JobStatus:
    """The status after a cancel. A job that a hub is working on is left unchanged."""
    if status.state == "silent":
        return replace(status, state="abandoned", ended=True, text="")
    return JobStatus("cancelled", ended=True) if status == JobStatus() else status


def summary(job: str, status: JobStatus) -> str:
    if status.state == "expired":
        return f"Job {job} was given up: no machine took it in {KEPT_DAYS - 1} days."
    if status.computer is None:
        return f"Job {job} {'was cancelled' if status.ended else 'waits for a machine'}."
    where = f"{status.computer}, as task {status.task}" if status.task else status.computer
    where = one_line(where, 160)
    if status.state == "silent":
        return (
            f"Job {job} is on {where}, whose hub has not been heard from for over "
            f"{SILENT_SECONDS // 60} minutes. It goes on when that hub is back. Or give it up with "
            f"`zero pool cancel {job}`, check what it has done, and send it again."
        )
    if status.state == "abandoned":
        return f"Job {job} was given up on {where}. It may have done some of its work."
    verb = "ended" if status.ended else "is"
    return one_line(f"Job {job} {verb} on {where}: {status.state}.", 300)


def events(job: str, status: JobStatus) -> list[Event]:
    """Only the end and a silence are worth a wake-up. Each event replaces those before it."""
    text = summary(job, status)
    if status.ended:
        return [Event("ended", text, status.text, subject="job")]
    if status.state == "silent":
        return [Event(f"silent-{status.heard_at}", text, subject="job")]
    return [Event("taken", text, subject="job", patience=NEVER)] if status.task else []
