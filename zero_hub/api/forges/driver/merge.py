"""Merges a pull request at one commit, if its rules are met."""

from collections.abc import Sequence

from zero_hub.api.errors import InvalidInput, TryLater
from zero_hub.api.forges.driver.hosts import ForgeHost
from zero_hub.api.forges.snapshot import CheckSnapshot, ItemSnapshot, MergeSnapshot
from zero_hub.api.forges.status.check_results import GOOD
from zero_hub.api.forges.targets.items import ItemTarget
from zero_hub.api.sources import MergeResult
from zero_hub.api.text import one_line


async def merge_pull(host: ForgeHost, target: ItemTarget, commit: str) -> MergeResult:
    host.api.require_token("Merging")
    forge = host.forge
    found: ItemSnapshot = await forge.item(target)  # A write does not follow a rename.
    if not found.head:
        raise InvalidInput(f"{target.topic} is not a pull request.")
    facts, checks = MergeSnapshot(), list[CheckSnapshot]()
    if found.state == "open" and found.head == commit:
        said, checks = await forge.conversation(found), list(await forge.head_checks(found))
        facts = await forge.merge_facts(found, said, checks)
        if facts.rules.resolved_threads and not all(each.resolved for each in said.threads):
            return merge_refusal("A thread must be resolved.", mendable=True)
    return result_without_merging(found, commit, facts, checks) or await forge.merge(found)


def result_without_merging(
    found: ItemSnapshot, commit: str, facts: MergeSnapshot, checks: Sequence[CheckSnapshot] = ()
) -> MergeResult | None:
    """An admin's token can get past the rules, so whether they are met is decided here."""
    base = one_line(found.base, 100)
    if found.head != commit:
        return merge_refusal(f"It has been pushed to, and is now at {found.head[:7]}.")
    if found.state != "open":
        return MergeResult("merged") if found.state == "merged" else merge_refusal("It is closed.")
    if facts.queued:
        return MergeResult("queued")
    if facts.can_merge is False:
        return merge_refusal("The token's user may not merge there. Ask a maintainer.")
    if facts.state == "unknown" and not found.draft:
        raise TryLater("The forge is still working out whether it can be merged.")
    required = {name.lower() for name in facts.rules.checks}
    needed = {c.outcome for c in checks if not required or c.context.lower() in required}
    objected = any(not each.approves for each in facts.stances or ())
    reason = f": {facts.reason}" if facts.reason else ""
    obstacles = [
        (found.draft, "It is a draft.", True),
        (found.conflicts, f"It conflicts with {base}.", True),
        (facts.state == "behind", f"It is behind {base}, which must be merged in first.", True),
        (objected, "A reviewer has requested changes.", True),
        (needed - set(GOOD), "Not all of its checks have passed.", "failed" in needed),
        (facts.review_required, "It needs an approval.", False),
        (facts.state == "blocked", f"A rule of {base} is not met{reason}.", False),
    ]
    refusals = (merge_refusal(why, mendable=mends) for holds, why, mends in obstacles if holds)
    return next(refusals, None)


def merge_refusal(reason: str, *, mendable: bool = False) -> MergeResult:
    """A refusal. `mendable` says whether work on the branch would end it."""
    return MergeResult("refused", reason=reason, author_can_mend=mendable)
