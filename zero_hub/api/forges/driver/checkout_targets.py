"""Finds what `#12`, `!12` or nothing at all means in a git checkout."""

import itertools
from functools import partial
from pathlib import Path

from zero_hub.api.errors import NotFound
from zero_hub.api.forges.driver.hosts import ForgeHosts
from zero_hub.api.forges.targets.checkout import forge_remotes, pushed_names, run_git
from zero_hub.api.forges.targets.items import ItemTarget

_GIVE_LINK = "Give its link."


async def target_in_checkout(typed: str, folder: Path, hosts: ForgeHosts) -> ItemTarget:
    env, links = hosts.ctx.env, hosts.kind.links
    git = partial(run_git, env, folder)
    remotes = await forge_remotes(env, folder, partial(links.remote, settings=hosts.settings()))
    if not remotes:
        raise NotFound(
            f"Say what to follow: {folder} is not a checkout with a remote on a forge that the "
            "settings list.",
            "Give a link, like https://github.com/OWNER/REPO/pull/12.",
            code="unknown_target",
        )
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
        forge = (await hosts.get(host)).forge
        if head_host == host and (pulls := await forge.branch_pulls(repo, head, name)):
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
