"""GraphQL queries: a cheap probe of many topics for changes, and review threads (not in REST)."""

import contextlib
import copy
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from zero_github.client.api import GitHubApi
from zero_github.client.rate_limits import LOW, BatchSize
from zero_github.cursor import GitHubCursor
from zero_hub.api import Context, TryLater, ZeroError
from zero_hub.api.forges import AnswerTimeout, ApiRefusal, DiffPlace, ReviewThread, digest

# One connection for each of 100 nodes is one point.
_GLANCE_SIZE = 100
_PULL_GLANCE = """url updatedAt totalCommentsCount state isDraft headRefOid baseRefName
  reviewDecision isInMergeQueue autoMergeRequest { enabledAt }
  statusCheckRollup { state contexts(last: 1) {
    checkRunCountsByState { state count } statusContextCountsByState { state count }
    nodes { ... on CheckRun { id completedAt } ... on StatusContext { id createdAt } } } }"""
_ISSUE_PROBE = "... on Issue { url updatedAt issueState: state }"
GLANCE = f"""query Glance($ids: [ID!]!) {{ nodes(ids: $ids) {{
  ... on PullRequest {{ {_PULL_GLANCE} }} {_ISSUE_PROBE} }} }}"""
# Four connections for each of 37 nodes is 148, which GitHub rounds to one point.
PROBE_SIZE = 37
# The rollup omits a run that has no jobs, and the jobs of some runs. Their suites are listed.
PROBE_FIELDS = f"""{_PULL_GLANCE} reviews(last: 1) {{ totalCount nodes {{ state }} }}
  commits(last: 1) {{ nodes {{ commit {{ checkSuites(last: 50) {{ totalCount
    nodes {{ databaseId status conclusion updatedAt workflowRun {{ databaseId }} }} }} }} }} }}"""
PROBE = f"""query Probe($ids: [ID!]!) {{ nodes(ids: $ids) {{
  ... on PullRequest {{ {PROBE_FIELDS} }} {_ISSUE_PROBE} }} }}"""
# GitHub works out `mergeable` when it is asked, which takes time, and gives up after ten seconds.
_SLOW_SIZE = 25
SLOW = """query Slow($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequest { mergeable
  mergeStateStatus isInMergeQueue autoMergeRequest { enabledAt }
  removed: timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
    nodes { ... on RemovedFromMergeQueueEvent { id } } }
  reactions(content: THUMBS_UP) { totalCount }
  reviewThreads(first: 100) { totalCount nodes { id isResolved } } } } }"""
THREAD_FIELDS = """id isResolved path line startLine originalLine originalStartLine diffSide
  startDiffSide subjectType resolvedBy { login }"""
THREADS = f"""query Threads($id: ID!, $after: String) {{ node(id: $id) {{ ... on PullRequest {{
  reviewThreads(first: 100, after: $after) {{ pageInfo {{ hasNextPage endCursor }} nodes {{
    {THREAD_FIELDS} comments(first: 1) {{ nodes {{ fullDatabaseId url }} }} }} }} }} }} }}"""
MERGE_FIELDS = """reviewThreads(last: 100) { nodes { id isResolved } }
  state headRefOid mergeStateStatus reviewDecision isInMergeQueue autoMergeRequest { enabledAt }
  maintainerCanModify headRepository { viewerPermission } baseRepository { viewerPermission }
  latestOpinionatedReviews(first: 100, writersOnly: true) {
    nodes { state author { login } commit { oid } } }
  baseRef {
    refUpdateRule {
      requiredStatusCheckContexts requiredApprovingReviewCount requiresConversationResolution }
    rules(first: 100) { nodes { parameters {
      ... on RequiredStatusChecksParameters { requiredStatusChecks { context } }
      ... on PullRequestParameters {
        requiredApprovingReviewCount requiredReviewThreadResolution } } } } }
  removed: timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) { nodes {
    ... on RemovedFromMergeQueueEvent { id reason actor { login } beforeCommit { oid } } } }
  disabled: timelineItems(last: 1, itemTypes: [AUTO_MERGE_DISABLED_EVENT]) {
    nodes { ... on AutoMergeDisabledEvent { reason } } }"""
MERGE = f"query Merge($id: ID!) {{ node(id: $id) {{ ... on PullRequest {{ {MERGE_FIELDS} }} }} }}"
_UNFINISHED = ("IN_PROGRESS", "PENDING", "QUEUED", "REQUESTED", "WAITING")
_AFTER_REFUSAL = 600
_AFTER_FAILURE = 60


class GraphQLClient:
    def __init__(self, api: GitHubApi, ctx: Context) -> None:
        self._api = api
        self._ctx = ctx
        self._paused_until: dict[str, float] = {}
        """By query, so that a slow one that times out does not stop the quick one."""
        self._sizes: dict[str, BatchSize] = {}

    def through(self, api: GitHubApi) -> "GraphQLClient":
        twin = copy.copy(self)
        twin._api = api
        return twin

    def cut_size(self) -> int:
        """The smallest batch, if a timeout has cut one."""
        now = self._ctx.now()
        return min((b.at(now) for b in self._sizes.values() if b.at(now) < b.full), default=0)

    def is_available(self, query: str = PROBE) -> bool:
        now = self._ctx.now()
        return (
            bool(self._api.token)
            and not 0 < self._paused_until.get(query, 0) - now <= _AFTER_REFUSAL
            and not self._api.quota.graphql.under(LOW, now)
        )

    async def fingerprints(self, nodes: Sequence[str], quiet: Mapping[str, str]) -> dict[str, str]:
        """One for each node that came back without errors. It changes when the node does.

        The `quiet` ones come with their last fingerprints, which stand if a glance shows no change.
        """
        found = {}
        if quiet and len(nodes) > PROBE_SIZE:
            glances = await self._nodes(GLANCE, list(quiet), _GLANCE_SIZE)
            found = {n: quiet[n] for n, data in glances.items() if _glance(data) in quiet[n]}
        probed = await self._nodes(PROBE, [n for n in nodes if n not in found], PROBE_SIZE)
        return found | {node: fingerprint(data) for node, data in probed.items()}

    async def merge_facts(self, node: str) -> Any:
        """The answer to `MERGE`, or None if there is no whole one."""
        with contextlib.suppress(ZeroError):
            if self.is_available(MERGE):
                data, errors = await self._ask(MERGE, id=node)
                # Rules that cannot be read count as none, and GitHub's own state still blocks.
                whole = all("baseRef" in (error.get("path") or ()) for error in errors)
                return data.get("node") if whole else None
        return None

    async def out_of_date(self, cursors: Mapping[str, GitHubCursor]) -> list[str]:
        """The topics whose conflicts, merge state or threads are not as their cursors have them."""
        found = await self._nodes(SLOW, [c.item.node for c in cursors.values()], _SLOW_SIZE)
        return [
            topic
            for topic, cursor in cursors.items()
            if cursor.item.node in found and _differs(found[cursor.item.node], cursor)
        ]

    async def threads(self, node: str) -> list[ReviewThread]:
        threads: list[ReviewThread] = []
        after = None
        while True:
            data, errors = await self._ask(THREADS, id=node, after=after)
            page = (data.get("node") or {}).get("reviewThreads")
            if errors or not page:
                raise TryLater(f"{self._api.host} gave only a part of the review threads.")
            threads += [_thread(each) for each in page["nodes"] if each["comments"]["nodes"]]
            if not page["pageInfo"]["hasNextPage"]:
                return threads
            after = page["pageInfo"]["endCursor"]

    async def _nodes(self, query: str, nodes: Sequence[str], size: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        unique = list(dict.fromkeys(nodes))
        batch = self._sizes.setdefault(query, BatchSize(size))
        size = batch.at(self._ctx.now())
        for ids in (unique[start : start + size] for start in range(0, len(unique), size)):
            if not self.is_available(query):
                break
            try:
                data, errors = await self._ask(query, ids=ids)
            except ZeroError as error:
                if isinstance(error, AnswerTimeout):
                    batch.timed_out(len(ids), self._ctx.now())
                break  # these are then read by REST, which reports any error
            places = [(error.get("path") or [])[1:2] for error in errors]
            if [] not in places:  # an error that names no node may apply to any of them
                answers = enumerate(zip(ids, data.get("nodes") or [], strict=False))
                found |= {node: each for n, (node, each) in answers if each and [n] not in places}
        return found

    async def _ask(self, query: str, **variables: object) -> tuple[Any, list[Any]]:
        try:
            return await self._api.graphql(query, **variables)
        except ZeroError as error:
            refused = isinstance(error, ApiRefusal) and error.status != 401
            wait = _AFTER_REFUSAL if refused else _AFTER_FAILURE
            for each in (GLANCE, PROBE, SLOW, THREADS, MERGE) if refused else (query,):
                self._paused_until[each] = self._ctx.now() + wait
            self._ctx.log.debug("GraphQL is set aside for %d s: %s", wait, error.message)
            raise


def fingerprint(node: Any) -> str:
    """A digest of all, the count of pending checks, the glance's digest, and the merge part."""
    merge = _digest_without(node, "updatedAt", "totalCommentsCount")
    return f"{_digest_without(node)} {_unfinished(node)} {_glance(node)} {merge}"


def merge_part(fingerprint: str) -> str:
    """The part of a fingerprint that a plain comment or an edit leaves as it is."""
    return fingerprint.rpartition(" ")[2]


def omits_a_check(fingerprint: str, cursor: GitHubCursor) -> bool:
    """Whether a check is pending that the probe does not show, so that it will not show its end."""
    checks = cursor.checks.seen.values() if cursor.item.state == "open" else ()
    pending = sum(bool(each.context) for each in checks if each.outcome in ("running", "waiting"))
    return pending > int(fingerprint.split()[1])


def merge_signs(node: Any) -> str:
    """A digest of the fields that `SLOW` and `MERGE` share."""
    removed = [each["id"] for each in node["removed"]["nodes"] if each]
    flags = (node["isInMergeQueue"], bool(node["autoMergeRequest"]))
    return digest(f"{node['mergeStateStatus']} {flags} {removed}")


def _glance(node: Any) -> str:
    return _digest_without(node, "reviews", "commits")


def _digest_without(node: Any, *names: str) -> str:
    kept = {name: value for name, value in node.items() if name not in names}
    return digest(msgspec.json.encode(kept, order="sorted").decode())


def _unfinished(node: Any) -> int:
    contexts = (node.get("statusCheckRollup") or {}).get("contexts") or {}
    kinds = ("checkRunCountsByState", "statusContextCountsByState")
    counts = (each for kind in kinds for each in contexts.get(kind) or ())
    return sum(each["count"] for each in counts if each["state"] in _UNFINISHED)


def _differs(node: Any, cursor: GitHubCursor) -> bool:
    item = cursor.item
    conflict = {"CONFLICTING": item.head, "MERGEABLE": ""}.get(node.get("mergeable"))
    if item.state == "open" and conflict not in (None, item.conflict):
        return True
    known_yet = node["mergeStateStatus"] != "UNKNOWN"
    if item.state == "open" and known_yet and cursor.signs not in ("", merge_signs(node)):
        return True
    if node["reactions"]["totalCount"] != len(cursor.thumbs):
        return True
    threads = node.get("reviewThreads") or {"totalCount": 0, "nodes": []}
    if cursor.threads is None or threads["totalCount"] > len(threads["nodes"]):
        return True
    return has_flipped(node, cursor.threads)


def has_flipped(node: Any, known: Mapping[str, int]) -> bool:
    """Whether the answer to `SLOW` or `MERGE` shows a thread resolved, reopened or deleted."""
    nodes = (node.get("reviewThreads") or {}).get("nodes") or ()
    resolved = {each["id"]: each["isResolved"] for each in nodes if each}
    deleted = len(nodes) < 100 and not known.keys() <= resolved.keys()
    return deleted or any(now != known.get(thread, 0) % 2 for thread, now in resolved.items())


def _thread(node: Any) -> ReviewThread:
    first = node["comments"]["nodes"][0]
    by = (node["resolvedBy"] or {}).get("login", "")
    root = int(first["fullDatabaseId"] or 0)
    outdated = node["line"] is None
    place = DiffPlace(
        node["path"],
        node["originalLine" if outdated else "line"],
        node["originalStartLine" if outdated else "startLine"],
        node["diffSide"] == "LEFT",
        (node["startDiffSide"] or node["diffSide"]) == "LEFT",
        outdated,
    )
    place = DiffPlace(node["path"]) if node["subjectType"] == "FILE" else place
    return ReviewThread(
        node["id"], node["isResolved"], place, by, root, first["url"], by.endswith("[bot]")
    )
