"""Finds what `#12`, `!12` or nothing at all means in a git checkout."""

import itertools
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from zero_hub.api.errors import NotFound
from zero_hub.api.forges.driver.pull_lookup import PullLookup
from zero_hub.api.forges.targets.checkout import any_remote, forge_remotes, pushed_names, run_git
from zero_hub.api.forges.targets.items import ItemTarget

_GIVE_LINK = "Give its link."


async def target_in_checkout(typed: str, folder: Path, lookup: PullLookup) -> ItemTarget:
    """The item with that number, or for no text the branch's pull request."""
    env, links = lookup.ctx.env, lookup.links
    git = partial(run_git, env, folder)
    if not (remotes := await lookup.remotes(folder)):
        raise await _no_forge(env, folder)
    # A fork's pull requests are in the repository that it was forked from.
    order = sorted(remotes, key=lambda name: (name != "upstream", name != "origin"))
    if typed:
        sign = links.pull_sign if typed[0] == "!" else "#"
        return ItemTarget(*remotes[order[0]], int(typed[1:]), sign)
    noun = "merge request" if links.pull_sign == "!" else "pull request"
    branch = await git("symbolic-ref", "--quiet", "--short", "HEAD")
    if not branch:
        raise NotFound(f"No branch is checked out, so it has no {noun}.", _GIVE_LINK)
    tracked = await git("config", f"branch.{branch}.merge")
    if tracked.startswith(links.pull_ref) and (number := tracked.split("/")[2]).isdecimal():
        # That is how a forge's CLI leaves a fork's pull request that it has checked out.
        return ItemTarget(*remotes[order[0]], int(number), links.pull_sign)
    places = list(dict.fromkeys(remotes[name] for name in order))
    names = await pushed_names(env, folder, branch)
    closed: ItemTarget | None = None
    for name, (host, repo), (head_host, head) in itertools.product(names, places, places[::-1]):
        if head_host == host and (pulls := await lookup.branch_pulls(host, repo, head, name)):
            best = max(pulls, key=lambda pull: (pull.is_open, pull.number))
            if best.is_open:
                return ItemTarget(host, repo, best.number, links.pull_sign)
            closed = closed or ItemTarget(host, repo, best.number, links.pull_sign)
    if closed:
        return closed
    raise NotFound(
        f"The branch {branch} has no {noun} in {places[0][1]}.",
        f"Open one with `{links.create_command}`, or give its link.",
    )


async def _no_forge(env: Mapping[str, str], folder: Path) -> NotFound:
    """Every forge is asked in turn and the first one's error is shown, so it speaks for all."""
    remotes = await forge_remotes(env, folder, any_remote)
    if not (place := remotes.get("origin") or next(iter(remotes.values()), None)):
        return NotFound(
            f"Say what to follow: {folder} is not a checkout with a remote on a forge.",
            "Give a link, like https://github.com/OWNER/REPO/pull/12.",
            code="unknown_target",
        )
    return NotFound(
        f"The remote of {folder} is on {place[0]}, which the settings do not list as a forge.",
        f"List it with `zero config set 'gitea.hosts.\"{place[0]}\"' '{{}}'`, or the same with "
        "`gitlab` or `github`. Or give a link.",
        code="unknown_target",
    )
