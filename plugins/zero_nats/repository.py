"""Stores the jobs that this hub has sent or taken, before NATS hears of them."""

from collections.abc import Iterable

import msgspec

from zero_hub.api import Context, Permission
from zero_nats.jobs import KEPT_DAYS, PoolJob

_MIGRATIONS = [
    """
    -- `payload` stays until the server has the job.
    CREATE TABLE sent (
        job TEXT PRIMARY KEY, pool TEXT NOT NULL, label TEXT NOT NULL, sender TEXT,
        at REAL NOT NULL, payload BLOB
    );
    CREATE INDEX sent_by_age ON sent (at);
    CREATE INDEX sent_unsent ON sent (at) WHERE payload IS NOT NULL;
    CREATE TABLE held (job TEXT PRIMARY KEY, data TEXT NOT NULL);
    """,
    # This is separate from `held`, since a task can be woken after its job has ended.
    "CREATE TABLE depths (task TEXT PRIMARY KEY, depth INTEGER NOT NULL);",
]


class SentJob(msgspec.Struct, frozen=True):
    id: str
    pool: str
    label: str
    sender: str | None
    """The task that sent it, if one did."""


class TakenJob(msgspec.Struct, frozen=True):
    """A job from the queue. It is kept until its end is reported or another hub claims it."""

    job: str
    pool: str
    claim: str
    argv: list[str]
    """Stored as first built, because an idempotency key holds only for the same input."""
    permission: Permission
    at: float
    task: str | None = None
    depth: int = 1


class JobRepository:
    def __init__(self, ctx: Context) -> None:
        self._db = ctx.database(_MIGRATIONS)
        self._now = ctx.now

    def send(self, job: PoolJob, label: str, sender: str | None, payload: bytes) -> None:
        now = self._now()
        with self._db:
            self._db.execute(
                "DELETE FROM sent WHERE at < ? AND payload IS NULL", [now - KEPT_DAYS * 86400]
            )
            self._db.execute(
                "INSERT INTO sent VALUES (?, ?, ?, ?, ?, ?)",
                [job.id, job.pool, label, sender, now, payload],
            )

    def unsent(self) -> list[tuple[str, str, bytes]]:
        """The pool, id and payload of each job that the server may not have."""
        query = "SELECT pool, job, payload FROM sent WHERE payload IS NOT NULL ORDER BY at"
        return self._db.execute(query).fetchall()

    def mark_delivered(self, job: str) -> None:
        with self._db:
            self._db.execute("UPDATE sent SET payload = NULL WHERE job = ?", [job])

    def recent(self, count: int) -> list[SentJob]:
        query = "SELECT job, pool, label, sender FROM sent ORDER BY at DESC LIMIT ?"
        return [SentJob(*row) for row in self._db.execute(query, [count])][::-1]

    def sent(self, job: str) -> SentJob | None:
        query = "SELECT job, pool, label, sender FROM sent WHERE job = ?"
        row = self._db.execute(query, [job]).fetchone()
        return SentJob(*row) if row else None

    def save_taken(self, taken: TakenJob) -> TakenJob:
        with self._db:
            self._db.execute(
                "REPLACE INTO held VALUES (?, ?)", [taken.job, msgspec.json.encode(taken)]
            )
            if taken.task:
                self._db.execute("REPLACE INTO depths VALUES (?, ?)", [taken.task, taken.depth])
        return taken

    def depths(self) -> dict[str, int]:
        """For each task that a job started, that job's depth."""
        return dict(self._db.execute("SELECT task, depth FROM depths"))

    def forget_depths(self, tasks: Iterable[str]) -> None:
        with self._db:
            self._db.executemany("DELETE FROM depths WHERE task = ?", [[task] for task in tasks])

    def has_taken(self, job: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM held WHERE job = ?", [job]).fetchone())

    def taken(self) -> list[TakenJob]:
        rows = self._db.execute("SELECT data FROM held")
        return [msgspec.json.decode(data, type=TakenJob) for (data,) in rows]

    def release(self, job: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM held WHERE job = ?", [job])
