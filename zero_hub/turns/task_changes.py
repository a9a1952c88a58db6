"""What a task has changed in its checkout, from snapshots that are taken around its turns."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from zero_hub import limits
from zero_hub.agents.launches import LaunchBuilder
from zero_hub.api import InvalidInput, NotFound, PullStatus, ZeroError, one_line
from zero_hub.background import BackgroundJobs
from zero_hub.files import replace_file
from zero_hub.follows.ownership import Ownerships
from zero_hub.tasks.model import LineCounts, Task
from zero_hub.tasks.repository import Tasks
from zero_hub.turns.comparison import Comparison, FilesSnapshot
from zero_hub.workspaces import patches
from zero_hub.workspaces.diff_base import USUAL_UPSTREAMS, BaseCommits, base_commits, fork_point
from zero_hub.workspaces.git import in_repository
from zero_hub.workspaces.snapshots import CheckoutReader, read_checkout
from zero_hub.workspaces.worktrees import Worktrees

log = logging.getLogger(__name__)
_BRANCH_AND_UPSTREAM = "--format=%(if)%(HEAD)%(then)%(refname) %(upstream)%(end)"


class TurnSnapshots(msgspec.Struct, frozen=True):
    folder: str
    first: FilesSnapshot | None = None
    before: FilesSnapshot | None = None
    after: FilesSnapshot | None = None
    """None while the turn that began with `before` goes on."""
    upstreams: tuple[str, ...] = ()
    """The branch that the person had checked out when the task began, and its upstream."""


@dataclass
class TaskChanges:
    jobs: BackgroundJobs
    tasks: Tasks
    worktrees: Worktrees
    launches: LaunchBuilder
    ownerships: Ownerships

    def __post_init__(self) -> None:
        self._locks: dict[str, asyncio.Lock] = self.tasks.memo()
        self._beginnings: dict[str, asyncio.Task[None]] = self.tasks.memo()
        """The job that takes the snapshot before each task's latest turn."""
        self._bases: dict[str, tuple[tuple[str, ...], BaseCommits]] = self.tasks.memo()
        """Each task's last base, which holds until its head moves."""

    def own_pull(self, task: Task) -> PullStatus | None:
        return self.ownerships.main_pull(task.id)[1]

    @contextlib.asynccontextmanager
    async def compare(
        self, task: Task, *, turn: bool = False, commit: str | None = None
    ) -> AsyncIterator[Comparison]:
        """All that the task changed, or what its last turn or one of its commits did."""
        if (beginning := self._beginnings.get(task.id)) and not beginning.done():
            await asyncio.wait([beginning])
        known = self._load(task)
        async with read_checkout(self.worktrees.git, task.folder, self._objects(task)) as read:
            live = commit is None and not (turn and known and known.after)
            base, _ = await asyncio.gather(
                self._base(read, task, known), read.stage() if live else asyncio.sleep(0)
            )
            found = Comparison(read, base)
            if commit is not None:
                await _one_commit(found, task, commit)
            elif turn:
                await _last_turn(found, task, known)
            else:
                await self._everything(found, task, known)
            if read.left_out:
                found.warnings.append(
                    f"Left out, as too large, unreadable or a repository of its own "
                    f"({len(read.left_out):,}): {one_line(', '.join(read.left_out[:5]), 300)}"
                )
            yield found

    async def turn_begins(self, task: Task) -> None:
        """Return once the files are read. Storing the snapshot need not delay the agent."""
        if in_repository(task.folder):
            files_read = asyncio.Event()
            job = self.jobs.start(self._record(task, partial(self._before, files_read)))
            job.add_done_callback(lambda _: files_read.set())
            self._beginnings[task.id] = job
            await files_read.wait()

    def turn_ended(self, task: Task) -> None:
        self.jobs.start(self._record(task, self._after))

    async def _record(
        self, task: Task, take: Callable[[Task, TurnSnapshots | None], Awaitable[TurnSnapshots]]
    ) -> None:
        """A failure here costs only `--turn`, so it never stops a turn."""
        if not in_repository(task.folder):
            return
        async with self._locks.setdefault(task.id, asyncio.Lock()):
            earlier = self._load(task)
            known = replace(earlier or TurnSnapshots(task.folder), before=None, after=None)
            try:
                async with asyncio.timeout(limits.SNAPSHOT_SECONDS):
                    known = await take(task, earlier)
            except (ZeroError, OSError) as error:
                log.warning("cannot take a snapshot of the files of %s: %r", task.id, error)
            if task.id in self.tasks:
                with contextlib.suppress(OSError):
                    replace_file(self._file(task), msgspec.json.encode(known))

    async def _before(
        self, files_read: asyncio.Event, task: Task, earlier: TurnSnapshots | None
    ) -> TurnSnapshots:
        git, worktree = self.worktrees.git, self.worktrees.of(task)
        async with read_checkout(git, task.folder, self._objects(task), keep=True) as read:
            await read.stage()
            if earlier:
                base = await self._base(read, task, earlier)
                files_read.set()
                return replace(earlier, before=FilesSnapshot(await read.tree(), base), after=None)
            # The first cannot be taken again after a crash, so the turn waits until it is stored.
            tree, main = await read.tree(), worktree.repository if worktree else task.folder
            refs = await git(main, "for-each-ref", _BRANCH_AND_UPSTREAM, "refs/heads")
            head = (read.head,) if read.head else ()
            first = FilesSnapshot(tree, head) if task.ended_at is None else None
            known = TurnSnapshots(task.folder, first, upstreams=tuple(refs.split()))
            return replace(known, before=FilesSnapshot(tree, await self._base(read, task, known)))

    async def _after(self, task: Task, earlier: TurnSnapshots | None) -> TurnSnapshots:
        git, known = self.worktrees.git, earlier or TurnSnapshots(task.folder)
        async with read_checkout(git, task.folder, self._objects(task), keep=True) as read:
            await read.stage()
            after = FilesSnapshot(await read.tree(), await self._base(read, task, known))
            found = Comparison(read, after.base)
            await self._everything(found, task, known)
            files = patches.parse(await found.diff(*patches.LISTING))
            # A turn that the agent began by itself has no snapshot but that of the last one's end.
            known = replace(known, before=known.after or known.before, after=after)
            trees = [each.tree for each in (known.first, known.before, after) if each]
            await read.prune(self._objects(task), trees)
        lines = LineCounts(sum(f.additions for f in files), sum(f.deletions for f in files))
        if task.id in self.tasks:
            self.tasks.update(task.id, lines=lines if files else None)
        return known

    async def _base(
        self, read: CheckoutReader, task: Task, known: TurnSnapshots | None
    ) -> BaseCommits:
        worktree, pull = self.worktrees.of(task), self.own_pull(task)
        if worktree:
            start = worktree.base
        elif known and known.first:
            start = "".join(known.first.base)
        elif read.head:
            start = await read("rev-list", "-1", f"--before=@{task.created:.0f} +0000", read.head)
        else:
            return ()
        upstreams = [worktree.base_ref] if worktree and worktree.base_ref else []
        target = [f"refs/remotes/*/{pull.base_branch}"] if pull and pull.base_branch else []
        if not (worktree and worktree.pull):
            upstreams += [*USUAL_UPSTREAMS, *(known.upstreams if known else ())]
        elif pull and target and not worktree.base_ref.endswith(f"/{pull.base_branch}"):
            start, upstreams = await fork_point(read, start, target), []  # it was retargeted
        question = (read.head, start, *upstreams, *target)
        asked, base = self._bases.get(task.id, ((), ()))
        if asked != question:
            base = await base_commits(read, start, [*upstreams, *target])
            self._bases[task.id] = question, base
        return base

    async def _everything(self, found: Comparison, task: Task, known: TurnSnapshots | None) -> None:
        """In the person's checkout, what was uncommitted when the task began is not its work."""
        if task.worktree in self.worktrees:
            await found.since_base()
        elif known and known.first:
            await found.since(known.first, found.base)
        elif known is None and task.ended_at is None and task.session is None and found.base:
            found.old = await found.read.tree()  # it has had no turn
        else:
            await found.since_base()
            found.warnings.append(
                "There is no snapshot of the folder from before the task began, so this "
                "includes anything that was uncommitted then."
            )

    def _load(self, task: Task) -> TurnSnapshots | None:
        try:
            known = msgspec.json.decode(self._file(task).read_bytes(), type=TurnSnapshots)
        except (OSError, msgspec.DecodeError):
            return None
        return known if known.folder == task.folder else None

    def _file(self, task: Task) -> Path:
        return self.launches.scratch(task.id) / "snapshots.json"

    def _objects(self, task: Task) -> Path:
        return self.launches.scratch(task.id) / "objects"


async def _last_turn(found: Comparison, task: Task, known: TurnSnapshots | None) -> None:
    if not (known and known.before):
        raise InvalidInput(
            f"There is no snapshot from before a turn of {task.name}.",
            "Without --turn, this shows all that it changed.",
            code="no_turn",
        )
    await found.since(known.before, known.after.base if known.after else found.base)
    found.new = known.after.tree if known.after else ""


async def _one_commit(found: Comparison, task: Task, typed: str) -> None:
    ids = [each.id for each in await found.commits() if typed and each.id.startswith(typed)]
    if len(ids) != 1:
        raise NotFound(
            f"{one_line(typed, 60)!r} does not name one commit of {task.name}.",
            f"`zero diff {task.id} --stat` lists them.",
        )
    read, found.new = found.read, ids[0]
    found.old = await read.git.commit(read.top, f"{ids[0]}^") or await read.empty_tree()
