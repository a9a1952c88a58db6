"""Asks git where a checkout's remotes are, and under which names its branch was pushed."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from zero_github import git_and_gh
from zero_github.targets.parse import parse_remote

# Its host starts with a letter or a digit, so `ssh` cannot take it for an option.
_SSH_REMOTE = re.compile(
    r"(?:(?P<scheme>(?:git\+)?ssh)://)?(?:[^@/]+@)?(?P<host>[A-Za-z0-9][\w.-]*)"
    r"(?(scheme)(?::\d+)?/|:(?!//)/?)(?P<path>.+)"
)
_PUSHES_READ = 200


async def forge_remotes(
    env: Mapping[str, str], folder: Path, listed: Callable[[str], bool]
) -> dict[str, tuple[str, str]]:
    """The host and repository of each remote on a listed host, by the remote's name.

    `insteadOf` may turn a short name into GitHub's, or GitHub's into a mirror's, so a remote is
    matched both as written and as rewritten. Either may name an SSH alias.
    """
    git = partial(git_and_gh.git, env, folder)
    written = await git("config", "--get-regexp", r"^remote\..*\.url$")
    urls = re.findall(r"^remote\.(\S+)\.url (.+)$", written, re.MULTILINE)
    urls += re.findall(r"^(\S+)\t(\S+)", await git("remote", "--verbose"), re.MULTILINE)
    found: dict[str, tuple[str, str]] = {}
    for name, url in dict.fromkeys(urls):
        if name not in found:
            place = parse_remote(url)
            if not (place and listed(place[0])):
                place = await _behind_ssh_alias(env, url)
            if place and listed(place[0]):
                found[name] = place
    return found


async def pushed_names(env: Mapping[str, str], folder: Path, branch: str) -> list[str]:
    """The branch's own name, then the others that it was or would be pushed under."""
    git = partial(git_and_gh.git, env, folder)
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


async def _behind_ssh_alias(env: Mapping[str, str], url: str) -> tuple[str, str] | None:
    if not (remote := _SSH_REMOTE.fullmatch(url)):
        return None
    settings = await git_and_gh.output(env, "ssh", "-G", remote["host"])  # connects to nothing
    host = re.search(r"^hostname (\S+)", settings, re.MULTILINE)
    return parse_remote(f"{host[1]}:{remote['path']}") if host else None
