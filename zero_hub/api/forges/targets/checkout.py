"""Asks git where a checkout's remotes are, and under which names its branch was pushed."""

import asyncio
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from zero_hub.api.agents.launch import Program
from zero_hub.api.agents.processes import output_of
from zero_hub.api.errors import ZeroError
from zero_hub.git_variables import GIT_LOCATION_VARIABLES

# Its host starts with a letter or a digit, so `ssh` cannot take it for an option.
_SSH_REMOTE = re.compile(
    r"(?:(?P<scheme>(?:git\+)?ssh)://)?(?:[^@/]+@)?(?P<host>[A-Za-z0-9][\w.-]*)"
    r"(?(scheme)(?::\d+)?/|:(?!//)/?)(?P<path>.+)"
)
_WEB_REMOTE = re.compile(r"https?://(?:[^/]+@)?(?P<host>[\w.:-]+)/(?P<path>.+)")
_PUSHES_READ = 200
_ParseRemote = Callable[[str], tuple[str, str] | None]
_SECONDS = 15


async def program_output(env: Mapping[str, str], *argv: str) -> str:
    """What a program prints, or nothing if it is missing, fails or hangs."""
    try:
        return await asyncio.wait_for(output_of(Program(argv, env)), _SECONDS)
    except (ZeroError, TimeoutError):
        return ""


async def run_git(env: Mapping[str, str], folder: Path, *argv: str) -> str:
    """What git prints in a folder, or nothing if it fails."""
    kept = {name: value for name, value in env.items() if name not in GIT_LOCATION_VARIABLES}
    # A partial clone would fetch what it lacks, with whatever command its settings name.
    return await program_output(
        kept | {"GIT_ALLOW_PROTOCOL": "none"}, "git", "-C", str(folder), *argv
    )


async def forge_remotes(
    env: Mapping[str, str], folder: Path, parse: _ParseRemote
) -> dict[str, tuple[str, str]]:
    """The host and repository of each remote on a listed host, by the remote's name.

    `insteadOf` may turn a short name into the forge's, or the forge's into a mirror's, so a
    remote is matched both as written and as rewritten. Either may name an SSH alias.
    """
    git = partial(run_git, env, folder)
    written = await git("config", "--get-regexp", r"^remote\..*\.url$")
    urls = re.findall(r"^remote\.(\S+)\.url (.+)$", written, re.MULTILINE)
    urls += re.findall(r"^(\S+)\t(\S+)", await git("remote", "--verbose"), re.MULTILINE)
    found: dict[str, tuple[str, str]] = {}
    for name, url in dict.fromkeys(urls):
        if name not in found and (place := parse(url) or parse(await _without_alias(env, url))):
            found[name] = place
    return found


def any_remote(url: str) -> tuple[str, str] | None:
    """The host and the path of a remote on any server, for `forge_remotes`."""
    found = _WEB_REMOTE.fullmatch(url) or _SSH_REMOTE.fullmatch(url)
    if not found:
        return None
    return found["host"].lower(), found["path"].lower().strip("/").removesuffix(".git")


async def pushed_names(env: Mapping[str, str], folder: Path, branch: str) -> list[str]:
    """The branch's own name, then the others that it was or would be pushed under."""
    git = partial(run_git, env, folder)
    # The oldest entry is where the branch started, which is another branch's work.
    own = (await git("log", "-g", "--format=%H", f"refs/heads/{branch}", "--")).split()[:-1]
    only_pushes = ("--remotes", "--grep-reflog=^update by push", f"-{_PUSHES_READ}")
    pushes = re.findall(r"(\w+) (\S+)@\{", await git("log", "-g", *only_pushes, "--format=%H %gD"))
    refs = [ref for commit, ref in pushes if commit in own]
    refs += (await git("for-each-ref", "--format=%(push)", f"refs/heads/{branch}")).split()
    # A branch that took in the commits of another, or of the default one, is not that branch.
    others = "--format=%(if)%(symref)%(then)%(symref:lstrip=3)%(else)%(refname:lstrip=2)%(end)"
    taken = (await git("for-each-ref", others, "refs/heads", "refs/remotes/*/HEAD")).split()
    names = (ref.removeprefix("refs/remotes/").partition("/")[2] for ref in refs)
    return [branch, *dict.fromkeys(name for name in names if name not in taken)]


async def _without_alias(env: Mapping[str, str], url: str) -> str:
    if not (remote := _SSH_REMOTE.fullmatch(url)):
        return ""
    settings = await program_output(env, "ssh", "-G", remote["host"])  # connects to nothing
    host = re.search(r"^hostname (\S+)", settings, re.MULTILINE)
    return f"{host[1]}:{remote['path']}" if host else ""
