"""A repository's remotes: which one a link means, and fetching from them."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from zero_hub import limits
from zero_hub.api import ZeroError
from zero_hub.workspaces.git import Git, GitFailed

_URL = re.compile(r"(?:\w[\w+]*://)?(?:[^@/]*@)?(?P<host>[^/:]*)(?::\d+(?=/))?[:/]+(?P<path>.*)")
# Only the ref that is named moves, and the person's FETCH_HEAD stays.
_FETCH = (
    *("fetch", "--quiet", "--refmap=", "--no-tags", "--no-prune", "--no-auto-gc"),
    *("--no-recurse-submodules", "--no-write-fetch-head"),
)
_FETCH_REMEDY = "Check the network, and that `git fetch` works there without asking for anything."


class FetchFailed(ZeroError):
    code = "fetch_failed"


@dataclass(frozen=True)
class Remote:
    name: str
    url: str
    """As it is written in the settings."""
    rewritten: str
    """After `insteadOf`."""

    def is_at(self, clone_url: str) -> bool:
        return any(_same_repository(url, clone_url) for url in (self.url, self.rewritten))

    def sibling(self, own_url: str, other_url: str) -> str:
        """The address of another repository on its host, by the protocol that the person uses."""
        own, other = _split(own_url)[1], _split(other_url)[1]
        start, found, end = self.url.lower().rpartition(own.lower())
        if not found or _split(own_url)[0] != _split(other_url)[0]:
            return other_url
        return f"{self.url[: len(start)]}{other}{end}"


class Fetcher:
    """Two fetches of one ref fail on its lock, so those of one repository take turns."""

    def __init__(self) -> None:
        self._turns: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()

    async def fetch(
        self, git: Git, main: Path, seconds: float, remote: str, refspec: str, *options: str
    ) -> None:
        turn = self._turns.setdefault(main, asyncio.Lock())
        try:
            async with _reaching(remote, seconds), turn:
                await _fetch(git, main, *options, "--", remote, refspec)
        except FetchFailed as error:
            if "couldn't find remote ref" not in error.message:
                raise
            wanted = refspec.lstrip("+").partition(":")[0].removeprefix("refs/heads/")
            raise FetchFailed(
                f"{remote} has no {wanted}.", "Check that it still exists.", code="unknown_ref"
            ) from None


async def _fetch(git: Git, main: Path, *argv: str) -> None:
    """A fetch checks every worktree's head, and one that git is still adding has none yet."""
    for pause in (0.1, 0.5, 2, None):
        try:
            await git.in_english(main, *_FETCH, *argv)
            return
        except GitFailed as error:
            if pause is None or "bad object worktrees/" not in error.message:
                raise
            await asyncio.sleep(pause)


async def default_branch(git: Git, main: Path, remote: str) -> str:
    """As the remote has it now. Empty if it has none."""
    async with _reaching(remote, limits.BASE_FETCH_SECONDS):
        listed = await git(main, "ls-remote", "--symref", "--", remote, "HEAD")
    found = re.match(r"ref: refs/heads/(.+)\tHEAD", listed)
    return found[1] if found else ""


async def remotes_of(git: Git, folder: Path) -> list[Remote]:
    """The one that work is merged into comes first. In a fork's clone that is `upstream`."""
    written, listed = await asyncio.gather(
        git.raw(folder, "config", "--get-regexp", r"^remote\..*\.url$", allow=1),
        git(folder, "remote", "--verbose"),
    )
    pairs = re.findall(r"^remote\.(\S+)\.url (.+)$", written.decode(errors="replace"), re.MULTILINE)
    rewritten = dict(re.findall(r"^(\S+)\t(.+) \(fetch\)", listed, re.MULTILINE))
    found = [Remote(name, url, rewritten.get(name, url)) for name, url in pairs]
    return sorted(found, key=lambda each: (each.name != "upstream", each.name != "origin"))


def remote_for(clone_url: str, remotes: Sequence[Remote]) -> Remote | None:
    """The one at that address, or else the one that work is usually merged into."""
    return next((each for each in remotes if each.is_at(clone_url)), next(iter(remotes), None))


def _split(url: str) -> tuple[str, str]:
    found = _URL.fullmatch(url)
    host, path = (found["host"], found["path"]) if found else ("", url)
    return host.lower(), path.rstrip("/").removesuffix(".git")


def _same_repository(remote_url: str, clone_url: str) -> bool:
    """Over SSH the host may be an alias from the person's settings, so only the path counts."""
    (host, path), (wanted_host, wanted_path) = _split(remote_url), _split(clone_url)
    over_ssh = bool(host) and not remote_url.startswith(("http://", "https://"))
    may_be_alias = over_ssh and ("." not in host or wanted_host in host)
    return (
        bool(clone_url)
        and path.lower() == wanted_path.lower()
        and (host == wanted_host or may_be_alias)
    )


@contextlib.asynccontextmanager
async def _reaching(remote: str, seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        why = f"Fetching from {remote} took more than {seconds:g} s."
        raise FetchFailed(why, _FETCH_REMEDY) from None
    except GitFailed as error:
        raise FetchFailed(error.message, error.remedy or _FETCH_REMEDY) from None
