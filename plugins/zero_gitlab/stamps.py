"""Asks by GraphQL, for many merge requests and issues at once, for the signs of a change."""

import contextlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from zero_gitlab.client import GitLabClient, project_path
from zero_hub.api import TryLater, forges
from zero_hub.api.forges import ItemTarget

THROTTLE_SECONDS = 65
"""A note moves `updated_at` only if that is over a minute old."""
_FIELDS = {
    # GitLab counts all of a query's `userNotesCount` as if they were of one kind.
    "#": "iid updatedAt userDiscussionsCount",
    "!": "iid updatedAt userNotesCount resolvedDiscussionsCount diffHeadSha conflicts "
    "shouldBeRebased mergeStatusEnum headPipeline { id updatedAt } approvedBy { nodes { id } }",
}
_SIZE = "diffStatsSummary { additions deletions }"
_IN_A_LIST = 100
_LIST_COMPLEXITY = 22
_MOST_COMPLEXITY = 250
_CHECKED = ("CAN_BE_MERGED", "CANNOT_BE_MERGED")
_UNCHECKED = ("UNCHECKED", "CANNOT_BE_MERGED_RECHECK")


async def read_one(api: GitLabClient, target: ItemTarget) -> Mapping[str, Any]:
    """The fields of its stamp and the size of its diff, or nothing."""
    for more in (_SIZE, "") if target.sign == "!" else ("",):
        with contextlib.suppress(TryLater):  # The read can do without, and says what is wrong.
            return (await _ask(api, [[target]], more)).get(target, {})
    return {}


async def read_stamps(
    api: GitLabClient, targets: Sequence[ItemTarget], undecided: Collection[ItemTarget]
) -> dict[ItemTarget, str]:
    """Each move of the base starts a check for conflicts, whose end is news only if awaited."""
    nodes: dict[ItemTarget, Mapping[str, Any]] = {}
    for lists in _queries(targets):
        nodes |= await _ask(api, lists)
    # When the base moves, GitLab looks for conflicts only once somebody asks.
    unchecked = (each for each, node in nodes.items() if node.get("mergeStatusEnum") in _UNCHECKED)
    for some in _lists(unchecked):
        query = urlencode({"iids": ",".join(str(each.number) for each in some)})
        path = f"{project_path(some[0].repo)}/merge_requests?{query}"
        await api.request("GET", f"{path}&with_merge_status_recheck=true&per_page={_IN_A_LIST}")
    checking = (each for each in undecided if each in nodes)
    waiting = {each for each in checking if nodes[each]["mergeStatusEnum"] not in _CHECKED}
    return {each: stamp_of(node, api.ctx.now(), each in waiting) for each, node in nodes.items()}


def stamp_of(node: Mapping[str, Any], now: float, waiting: bool) -> str:
    """It changes once more when the throttle ends, so that what that hid is read."""
    settled = now > datetime.fromisoformat(node["updatedAt"]).timestamp() + THROTTLE_SECONDS
    signs = [v for k, v in node.items() if k not in ("diffStatsSummary", "mergeStatusEnum")]
    return forges.digest(repr([settled, waiting, *signs]))


def _lists(targets: Iterable[ItemTarget]) -> Iterator[list[ItemTarget]]:
    """Each is of one kind in one project."""
    groups: dict[tuple[str, str], list[ItemTarget]] = {}
    for each in targets:
        groups.setdefault((each.repo, each.sign), []).append(each)
    for group in groups.values():
        yield from (group[n : n + _IN_A_LIST] for n in range(0, len(group), _IN_A_LIST))


def _queries(targets: Sequence[ItemTarget]) -> Iterator[list[list[ItemTarget]]]:
    """GitLab refuses a query that is too complex. Each item adds a twentieth to its list."""
    lists, room = list[list[ItemTarget]](), float(_MOST_COMPLEXITY)
    for some in _lists(targets):
        if (cost := _LIST_COMPLEXITY * (1 + len(some) / 20)) > room:
            yield lists
            lists, room = [], _MOST_COMPLEXITY
        lists, room = [*lists, some], room - cost
    if lists:
        yield lists


async def _ask(
    api: GitLabClient, lists: Sequence[Sequence[ItemTarget]], more: str = ""
) -> dict[ItemTarget, Mapping[str, Any]]:
    parts = []
    for n, some in enumerate(lists):
        kind = "mergeRequests" if some[0].sign == "!" else "issues"
        iids = json.dumps([str(each.number) for each in some])
        parts.append(
            f"p{n}: project(fullPath: {json.dumps(some[0].repo)}) {{ items: {kind}(iids: {iids}, "
            f"first: {len(some)}) {{ nodes {{ {_FIELDS[some[0].sign]} {more} }} }} }}"
        )
    data = await api.graphql(f"{{ {' '.join(parts)} }}")
    found: dict[ItemTarget, Mapping[str, Any]] = {}
    for n, some in enumerate(lists):
        nodes = ((data.get(f"p{n}") or {}).get("items") or {}).get("nodes") or ()
        by_number = {int(node["iid"]): node for node in nodes if node}
        found |= {each: by_number[each.number] for each in some if each.number in by_number}
    return found
