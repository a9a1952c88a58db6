"""Where a new worktree starts, and on which branch."""

import asyncio
import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from zero_hub import limits
from zero_hub.api import InvalidInput, NotFound, PullStatus, one_line
from zero_hub.plurals import counted
from zero_hub.workspaces import branch_names
from zero_hub.workspaces.git import Checkout, Git, GitFailed
from zero_hub.workspaces.remotes import Fetcher, FetchFailed, Remote, default_branch, remotes_of

DEFAULT_BRANCH = "default"
"""As a base, the repository's default branch, fetched if it has a remote."""
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


@dataclass(frozen=True)
class WorktreeRequest:
    """With nothing set, a new branch at the folder's commit."""

    base: str | None = None
    """A branch, tag or commit, or `DEFAULT_BRANCH`."""
    branch: str | None = None
    """With no base and no pull request, this may be a branch that exists."""
    label: str = ""
    """The task's. A branch with a `base` and no name is named after it."""
    pull: PullStatus | None = None
    topic: str | None = None
    """The pull request's."""
    stranger_text: str = ""
    """Where the stranger's text is that its task starts on. It is then held as their code is."""


@dataclass(frozen=True)
class StartPoint:
    commit: str
    base_ref: str = ""
    base: str = ""
    """Where the task's changes begin, if that is not `commit`."""
    branch: str = ""
    made_branch: bool = True
    tracking: Mapping[str, str] = field(default_factory=dict)
    """Git's settings for the branch, by their names below `branch.NAME`."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """Git's settings for this worktree alone."""
    own_refs: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    """What both the person and the agent should know."""


@dataclass
class StartFinder:
    git: Git
    fetcher: Fetcher
    folder: Path
    checkouts: Sequence[Checkout]

    @property
    def main(self) -> Path:
        return self.checkouts[0].path

    def checkout_of(self, branch: str) -> Path | None:
        return next((each.path for each in self.checkouts if each.branch == branch), None)

    async def find(self, wanted: WorktreeRequest) -> StartPoint:
        """Its branch is empty if any new name will do."""
        if wanted.branch is not None:
            await branch_names.check_name(self.git, self.folder, wanted.branch)
        if wanted.base is not None:
            start = await self._at_base(wanted.base)
        elif wanted.branch and (existing := await self._on_branch(wanted.branch)):
            return existing
        else:
            start = await self._at_local("HEAD")
        return replace(start, branch=wanted.branch or "")

    async def fetch(self, remote: str, source: str, target: str, seconds: float) -> str:
        await self.fetcher.fetch(self.git, self.main, seconds, remote, f"+{source}:{target}")
        return await self.git(self.main, "rev-parse", "--verify", f"{target}^{{commit}}")

    async def _on_branch(self, name: str) -> StartPoint | None:
        if commit := await self.git.commit(self.folder, f"refs/heads/{name}"):
            if holder := self.checkout_of(name):
                raise InvalidInput(
                    f"The branch {name} is checked out in {holder}.",
                    f"`--worktree {name}` works there, and `--base {name}` on a new branch.",
                )
            return StartPoint(commit, branch=name, made_branch=False)
        for remote in await remotes_of(self.git, self.folder):
            if await self.git.commit(self.folder, f"refs/remotes/{remote.name}/{name}"):
                start = await self._at_remote(remote.name, name)
                tracking = {"remote": remote.name, "merge": f"refs/heads/{name}"}
                return replace(start, base_ref="", branch=name, tracking=tracking)
        return None

    async def _at_base(self, base: str) -> StartPoint:
        remotes = await remotes_of(self.git, self.folder)
        if base == DEFAULT_BRANCH:
            return await self._at_default(remotes[0] if remotes else None)
        short = base.removeprefix("refs/").removeprefix("remotes/")
        for remote in sorted(remotes, key=lambda each: -len(each.name)):
            name = short.removeprefix(f"{remote.name}/")
            if name == "HEAD" != short:
                return await self._at_default(remote)
            if name != short and not re.search(r"[~^]|@\{", name):
                return await self._at_remote(remote.name, name)
        if not base.startswith("-") and await self.git.commit(self.folder, base):
            return await self._at_local(base)
        for remote in remotes:
            with contextlib.suppress(NotFound, InvalidInput):
                return await self._at_remote(remote.name, base)
        raise NotFound(
            f"{self.main} has no branch, tag or commit {one_line(base, 100)!r}.",
            f"Check the name. `--base {DEFAULT_BRANCH}` is the default branch.",
        )

    async def _at_local(self, name: str) -> StartPoint:
        git, folder = self.git, self.folder
        try:
            found = await git(
                folder, "rev-parse", f"{name}^{{commit}}", "--symbolic-full-name", name
            )
        except GitFailed:
            raise InvalidInput(
                f"{self.main} has no commit to start a worktree at.", "Make one."
            ) from None
        commit, _, ref = found.partition("\n")
        if not ref.startswith("refs/heads/"):
            return StartPoint(commit, ref if ref.startswith("refs/remotes/") else "")
        fields = "--format=%(upstream:short) %(upstream:track)"
        track = await git.in_english(folder, "for-each-ref", fields, ref)
        if not (behind := re.search(r"behind (\d+)", track)):
            return StartPoint(commit, ref)
        upstream = track.partition(" ")[0]
        note = (
            f"The worktree starts at {ref.removeprefix('refs/heads/')}, which is "
            f"{counted(int(behind[1]), 'commit')} behind {upstream} as last fetched. "
            f"`--base {upstream}` starts a task there."
        )
        return StartPoint(commit, ref, notes=[note])

    async def _at_remote(self, remote: str, name: str) -> StartPoint:
        """A remote that is down does not stop the night's work, if it was fetched before."""
        await branch_names.check_name(self.git, self.folder, name)
        ref = f"refs/remotes/{remote}/{name}"
        try:
            commit = await self.fetch(remote, f"refs/heads/{name}", ref, limits.BASE_FETCH_SECONDS)
        except FetchFailed as error:
            if error.code == "unknown_ref":
                raise NotFound(error.message, error.remedy) from None
            return await self._as_last_fetched(ref, error)
        return StartPoint(commit, ref)

    async def _as_last_fetched(self, ref: str, error: FetchFailed) -> StartPoint:
        if not (commit := await self.git.commit(self.folder, ref)):
            raise error
        name = ref.removeprefix("refs/remotes/")
        note = f"The worktree starts at {name} as last fetched, which may be old. {error}"
        return StartPoint(commit, ref, notes=[note])

    async def _at_default(self, remote: Remote | None) -> StartPoint:
        if remote is None:
            return await self._at_local(await self._usual_default("refs/heads") or "HEAD")
        try:
            # The remote is asked, since its default may have changed since the clone.
            name = await default_branch(self.git, self.main, remote.name)
        except FetchFailed as error:
            if not (known := await self._usual_default(f"refs/remotes/{remote.name}")):
                raise
            return await self._as_last_fetched(known, error)
        if name:
            return await self._at_remote(remote.name, name)
        if known := await self._usual_default(f"refs/remotes/{remote.name}"):
            return await self._at_base(known)
        return await self._at_default(None)

    async def _usual_default(self, below: str) -> str:
        fields = "--format=%(refname) %(symref)"
        listed, configured = await asyncio.gather(
            self.git(self.main, "for-each-ref", fields, below),
            self.git(self.main, "config", "--default", "", "init.defaultBranch"),
        )
        refs = dict(line.partition(" ")[::2] for line in listed.split("\n"))
        names = ("HEAD", configured, *_USUAL_DEFAULTS, self.checkouts[0].branch)
        return next((refs[ref] or ref for name in names if (ref := f"{below}/{name}") in refs), "")
