"""Fetches a pull request, and works out how a plain `git push` reaches it."""

from collections.abc import Sequence
from dataclasses import replace

from zero_hub import limits
from zero_hub.api import InvalidInput, PullStatus
from zero_hub.store.records import new_id
from zero_hub.workspaces import branch_names
from zero_hub.workspaces.remotes import Remote, remotes_of
from zero_hub.workspaces.start_points import StartFinder, StartPoint

_DEEPEN_BY = (100, 2000)


def check_pull(pull: PullStatus) -> None:
    """Refuse one that cannot be worked on."""
    if pull.state == "merged":
        remedy = "For more work, start from the default branch with `--base default`."
        raise InvalidInput(f"{pull.url} is already merged.", remedy, code="pull_merged")
    if pull.state == "closed":
        raise InvalidInput(f"{pull.url} is closed.", "Reopen it first.", code="pull_closed")
    if not pull.head_clone_url:
        raise InvalidInput(
            f"The fork that {pull.url} came from has been deleted, so nothing can be pushed to it.",
            "Ask its author for a new pull request, or only watch it with --follow.",
            code="fork_deleted",
        )


def has_remote_for(pull: PullStatus, remotes: Sequence[Remote]) -> bool:
    return any(r.is_at(pull.base_clone_url) or r.is_at(pull.head_clone_url) for r in remotes)


async def pull_start(finder: StartFinder, pull: PullStatus, branch: str | None) -> StartPoint:
    check_pull(pull)
    git, main = finder.git, finder.main
    for name in (pull.head_branch, pull.base_branch, *([] if branch is None else [branch])):
        await branch_names.check_name(git, main, name)
    remotes = await remotes_of(git, main)
    at_base = next((each for each in remotes if each.is_at(pull.base_clone_url)), None)
    at_head = next((each for each in remotes if each.is_at(pull.head_clone_url)), None)
    base_remote = _address(at_base, pull.base_clone_url, at_head, pull.head_clone_url)
    head_remote = _address(at_head, pull.head_clone_url, at_base, pull.base_clone_url)

    base_source, head_source = f"refs/heads/{pull.base_branch}", f"refs/heads/{pull.head_branch}"
    below = f"refs/remotes/{at_base.name}" if at_base else "refs/zero/upstream"
    base_ref = f"{below}/{pull.base_branch}"
    await finder.fetch(base_remote, base_source, base_ref, limits.PULL_FETCH_SECONDS)
    if at_head:
        target = f"refs/remotes/{at_head.name}/{pull.head_branch}"
        commit = await finder.fetch(head_remote, head_source, target, limits.PULL_FETCH_SECONDS)
    elif pull.head_ref:
        commit = await _fetch_commit(finder, base_remote, pull.head_ref)
    else:
        commit = await _fetch_commit(finder, head_remote, head_source)
    base = await _fork_point(finder, commit, base_remote, f"+{base_source}:{base_ref}")

    start = StartPoint(commit, base_ref, base, branch or "")
    if branch is None:
        start = await _choose_branch(finder, pull, start)
    if not pull.can_push:
        remote, merge = (
            (base_remote, pull.head_ref) if pull.head_ref else (head_remote, head_source)
        )
        note = f"You may not push to the branch of {pull.url}, so commits stay in the worktree."
        return replace(
            start,
            tracking={"remote": remote, "merge": merge},
            settings={"push.default": "nothing"},
            notes=[*start.notes, note],
        )
    tracking = {"remote": head_remote, "pushRemote": head_remote, "merge": head_source}
    start = replace(start, tracking=tracking, settings={"push.default": "upstream"})
    if at_head:
        return await _track_in_narrow_clone(finder, start, at_head.name, pull.head_branch)
    return _name_fork(start, f"pr-{pull.number}-fork", head_remote, head_source)


def _address(remote: Remote | None, url: str, other: Remote | None, other_url: str) -> str:
    if remote:
        return remote.name
    return other.sibling(other_url, url) if other else url


async def _fetch_commit(finder: StartFinder, remote: str, source: str) -> str:
    passing = new_id("refs/zero/fetch/", length=10)
    try:
        return await finder.fetch(remote, source, passing, limits.PULL_FETCH_SECONDS)
    finally:
        await finder.git.raw(finder.main, "update-ref", "-d", passing, allow=1)


async def _fork_point(finder: StartFinder, commit: str, remote: str, refspec: str) -> str:
    """Where the pull request leaves its base. A shallow clone is deepened until that shows."""
    git, main, base_ref = finder.git, finder.main, refspec.partition(":")[2]
    for more in (*_DEEPEN_BY, 0):
        if found := await git.raw(main, "merge-base", base_ref, commit, allow=1):
            return found.decode().strip()
        if not more or await git(main, "rev-parse", "--is-shallow-repository") != "true":
            break
        seconds = limits.PULL_FETCH_SECONDS
        await finder.fetcher.fetch(git, main, seconds, remote, refspec, f"--deepen={more}")
    return commit


async def _choose_branch(finder: StartFinder, pull: PullStatus, start: StartPoint) -> StartPoint:
    """The pull request's own name, unless that would disturb a branch of the person's."""
    git, main, name = finder.git, finder.main, pull.head_branch
    branches = await branch_names.local_branches(git, main)
    other = replace(start, branch=branch_names.free_name(f"pr-{pull.number}", branches))
    # A stranger's name for a branch could hide one of the person's refs, such as origin/main.
    if not pull.trusted or (pull.fork and name == pull.base_branch):
        return other
    if not branch_names.clash(name, branches):
        return replace(start, branch=name)
    upstream = await git(main, "config", "--default", "", f"branch.{name}.merge")
    if pull.fork or name not in branches or upstream not in ("", f"refs/heads/{name}"):
        why = f"The name {name} is taken"
    elif await git(main, "rev-list", "-1", f"refs/heads/{name}", f"^{start.commit}", "--"):
        why = f"The local branch {name} has commits that the pull request lacks"
    elif holder := finder.checkout_of(name):
        why = f"The branch {name} is checked out in {holder}"
    else:
        return replace(start, branch=name, made_branch=False)
    pushes = ", from which `git push` reaches the pull request" if pull.can_push else ""
    return replace(other, notes=[f"{why}, so the worktree is on {other.branch}{pushes}."])


async def _track_in_narrow_clone(
    finder: StartFinder, start: StartPoint, remote: str, branch: str
) -> StartPoint:
    """A clone of one branch tracks no other, and `--force-with-lease` needs that."""
    key = f"remote.{remote}.fetch"
    if b"refs/heads/*:" in await finder.git.raw(finder.main, "config", "--get-all", key, allow=1):
        return start
    # With the star, a fetch still works once the branch has been deleted.
    refspec = f"+refs/heads/{branch}*:refs/remotes/{remote}/{branch}*"
    return replace(start, settings={**start.settings, key: refspec})


def _name_fork(start: StartPoint, remote: str, url: str, source: str) -> StartPoint:
    """Give the fork a remote that only this worktree has, with a ref that goes when it goes."""
    tracked = f"refs/worktree/{remote}"
    settings = {
        f"remote.{remote}.url": url,
        f"remote.{remote}.fetch": f"+{source}:{tracked}",
        f"branch.{start.branch}.remote": remote,
        f"branch.{start.branch}.pushRemote": remote,
    }
    return replace(start, settings={**start.settings, **settings}, own_refs={tracked: start.commit})
