"""The little that the hub asks of git."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from zero_hub.api import GIT_LOCATION_VARIABLES, InvalidInput, ZeroError, one_line

# A hook may be one of the repository's own files, and those never set a command to run.
_NO_HOOKS = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")
FULL_DISK_REMEDY = "Free some space. `zero worktrees` lists the worktrees."
_REMEDIES = {
    "No space left": FULL_DISK_REMEDY,
    "quota exceeded": FULL_DISK_REMEDY,
    "File exists": "Another git has locked the repository. Wait for it, or if none is running, "
    "remove the .lock file.",
}


class GitFailed(ZeroError):
    code = "git_failed"


@dataclass(frozen=True)
class Checkout:
    path: Path
    branch: str
    """Empty for a detached head."""
    head: str
    """Its commit. Empty for a bare repository, or a branch that has none yet."""


@dataclass(frozen=True)
class Git:
    env: Mapping[str, str]
    only_checkouts: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)
    """Added to `env`. Unlike those there, these may say where git's files are."""

    async def __call__(self, folder: str | Path, *argv: str) -> str:
        return (await self.raw(folder, *argv)).decode(errors="replace").removesuffix("\n")

    async def in_english(self, folder: str | Path, *argv: str) -> str:
        """For output or errors that are read for their words."""
        return await replace(self, variables={**self.variables, "LANGUAGE": "en"})(folder, *argv)

    async def paths(self, folder: str | Path, command: str, *argv: str) -> list[str]:
        """The names that a command lists, whatever characters they have."""
        return os.fsdecode(await self.raw(folder, command, "-z", *argv)).split("\0")[:-1]

    async def raw(
        self, folder: str | Path, *argv: str, stdin: bytes | None = None, allow: int = 0
    ) -> bytes:
        """The output as it is. The exit code `allow` is no failure."""
        env = {k: v for k, v in self.env.items() if k not in GIT_LOCATION_VARIABLES}
        env.update(self.variables)
        no_bare = ("-c", "safe.bareRepository=explicit") if self.only_checkouts else ()
        try:
            process = await asyncio.create_subprocess_exec(
                *("git", *_NO_HOOKS, *no_bare, "-C", str(folder), *argv),
                env={**env, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"},
                stdin=asyncio.subprocess.PIPE if stdin else asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                start_new_session=True,  # so that ssh asks no terminal, and ends with git
            )
        except OSError as error:
            raise ZeroError(f"Cannot run git: {error.strerror}.", "Install it.") from None
        try:
            output, errors = await process.communicate(stdin)
        except asyncio.CancelledError:
            with contextlib.suppress(OSError):  # git then removes what it had half made
                os.killpg(process.pid, signal.SIGTERM)
            await process.wait()
            raise
        if process.returncode not in (0, allow):
            said = errors.decode(errors="replace")
            remedy = next((remedy for sign, remedy in _REMEDIES.items() if sign in said), "")
            why = one_line(said, 400).rstrip(".")
            raise GitFailed(f"`git {argv[0]}` failed in {folder}: {why}.", remedy)
        return output

    async def checkouts(self, folder: Path) -> list[Checkout]:
        """Every worktree of the repository that a folder is in, the main one first."""
        try:
            listed = await self(folder, "worktree", "list", "--porcelain")
        except GitFailed as error:
            raise InvalidInput(
                f"A worktree needs a git repository. {error}",
                "Run `git init` there, or share the folder with --beside.",
                code="not_a_repository",
            ) from None
        blocks = [
            dict(line.partition(" ")[::2] for line in block.split("\n"))
            for block in listed.split("\n\n")
        ]
        return [
            Checkout(
                Path(b["worktree"]).resolve(),
                b.get("branch", "").removeprefix("refs/heads/"),
                b["HEAD"] if b.get("HEAD", "").strip("0") else "",
            )
            for b in blocks
            if "worktree" in b
        ]

    async def top(self, folder: Path) -> Path:
        """The root of a checkout. Git lists a submodule's main one by its repository's folder."""
        try:
            return Path(await self(folder, "rev-parse", "--show-toplevel")).resolve()
        except GitFailed:
            raise InvalidInput(f"{folder} has no checkout.", "Name another worktree.") from None

    async def refuse_embedded(self, folder: Path) -> None:
        """A project's files can hold a bare repository, whose settings name filters to run."""
        try:
            await replace(self, only_checkouts=True)(folder, "rev-parse", "--git-dir")
        except GitFailed:
            if await self.commit(folder, "HEAD"):
                raise InvalidInput(
                    f"{folder} is in a bare repository.", "Start from one of its checkouts."
                ) from None

    async def commit(self, folder: str | Path, name: str) -> str | None:
        try:
            return await self(folder, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")
        except GitFailed:
            return None

    async def commit_tree(
        self, folder: str | Path, tree: str, parents: Sequence[str], message: str = "-"
    ) -> str:
        who = ("-c", "user.name=Zero Hub", "-c", "user.email=zero@localhost")
        links = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
        return await self(folder, *who, "commit-tree", "--no-gpg-sign", *links, "-m", message, tree)

    async def update_index(self, folder: str | Path, paths: Iterable[bytes]) -> None:
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        await self.raw(folder, *update, stdin=b"".join(path + b"\0" for path in paths))

    async def hooks_path(self, folder: Path) -> str:
        """The person's `core.hooksPath`. The last value is the one that these calls pass."""
        values = (await self(folder, "config", "--get-all", "core.hooksPath")).split("\n")
        return values[-2] if len(values) > 1 else ""

    async def changes(self, folder: str | Path, *, ignored: bool = False) -> list[str]:
        """The lines of a short status, whatever the person's settings would hide."""
        shown = ["--untracked-files=normal", "--ignore-submodules=none"]
        shown += ["--ignored=matching"] if ignored else []
        return (await self(folder, "status", "--porcelain", *shown)).splitlines()


def in_repository(folder: str | Path) -> bool:
    return any(os.path.lexists(each / ".git") for each in (Path(folder), *Path(folder).parents))
