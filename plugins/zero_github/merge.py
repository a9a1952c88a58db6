"""Merges a pull request at one commit, or adds it to the merge queue."""

from typing import Any

from zero_github.client.api import GitHubApi
from zero_github.client.hosts import GitHubHosts
from zero_github.client.models import RestPull
from zero_github.poll.topic_reader import fetch_item
from zero_github.reply import writer
from zero_github.reply.post import run_writer, writer_env
from zero_github.snapshots.item import location
from zero_github.targets.parse import parse_topic
from zero_hub.api import Context, InvalidInput, MergeResult, TryLater, one_line
from zero_hub.api.forges import ApiRefusal, merge_refusal

MAY_MERGE = """query MayMerge($id: ID!) { node(id: $id) { ... on PullRequest {
  state isDraft headRefOid baseRefName mergeStateStatus reviewDecision
  isInMergeQueue isMergeQueueEnabled
  latestOpinionatedReviews(first: 100, writersOnly: true) { nodes { state } }
  baseRepository { viewerPermission viewerDefaultMergeMethod
    mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed }
  baseRef { refUpdateRule { requiresLinearHistory }
    rules(first: 100) { nodes { type parameters {
      ... on PullRequestParameters { allowedMergeMethods } } } } } } } }"""
_ALLOWED_BY = {
    "squash": "squashMergeAllowed",
    "merge": "mergeCommitAllowed",
    "rebase": "rebaseMergeAllowed",
}
# GitHub's refusals have no codes, so these words tell those that work on the branch would end.
_MENDABLE = ("conflict", "not mergeable", "out of date", "be rebased", "conversation", "signature")


async def merge(topic: str, commit: str, hosts: GitHubHosts, ctx: Context) -> MergeResult:
    target = parse_topic(topic)
    api = (await hosts.get(target.host)).api
    api.require_token("Merging")
    found, _ = await fetch_item(api, target)  # a write does not follow a rename
    if not isinstance(found, RestPull):
        raise InvalidInput(f"{topic} is not a pull request.")
    repo, number = location(found, target.repo, target.number)
    pull = await _read(api, repo, found)
    if settled := _without_writing(pull, commit):
        return settled
    if pull["isMergeQueueEnabled"]:
        return await _write(api, ctx, writer.Enqueue(found.node_id, commit), MergeResult("queued"))
    if not (method := _method(pull)):
        return merge_refusal("The repository and its rules allow no merge method in common.")
    write = writer.MergePull(repo, number, commit, method)
    return await _write(api, ctx, write, MergeResult("merged", method))


async def _read(api: GitHubApi, repo: str, found: RestPull) -> Any:
    """The answer to `MAY_MERGE`."""
    try:
        data, errors = await api.graphql(MAY_MERGE, id=found.node_id)
    except ApiRefusal as refusal:
        if refusal.status != 404:
            raise
        return _from_rest(found, await api.get(f"/repos/{repo}", dict[str, Any]))
    # Rules that cannot be read only narrow the methods, and GitHub's own state still blocks.
    if not data.get("node") or any("baseRef" not in (e.get("path") or ()) for e in errors):
        raise TryLater(f"{api.host} did not say whether it may be merged.")
    return data["node"]


def _from_rest(pull: RestPull, settings: dict[str, Any]) -> Any:
    """For a server with no GraphQL, and so no merge queue."""
    allowed = {
        "squashMergeAllowed": settings.get("allow_squash_merge", True),
        "mergeCommitAllowed": settings.get("allow_merge_commit", True),
        "rebaseMergeAllowed": settings.get("allow_rebase_merge", True),
    }
    return {
        "state": "MERGED" if pull.merged else pull.state.upper(),
        "isDraft": pull.draft,
        "headRefOid": pull.head.sha,
        "baseRefName": pull.base.ref,
        "mergeStateStatus": pull.mergeable_state.upper(),
        "baseRepository": {"viewerPermission": "", "viewerDefaultMergeMethod": "", **allowed},
        **dict.fromkeys(["reviewDecision", "latestOpinionatedReviews", "baseRef"]),
        **dict.fromkeys(["isInMergeQueue", "isMergeQueueEnabled"], False),
    }


def _without_writing(pull: Any, commit: str) -> MergeResult | None:
    """An admin's token can get past the rules, so whether they are met is decided here."""
    state, base = pull["mergeStateStatus"], one_line(pull["baseRefName"], 100)
    reviews = (pull["latestOpinionatedReviews"] or {}).get("nodes") or ()
    stances = {pull["reviewDecision"], *(each["state"] for each in reviews if each)}
    if pull["headRefOid"] != commit:
        return merge_refusal(f"It has been pushed to, and is now at {pull['headRefOid'][:7]}.")
    if pull["state"] != "OPEN":
        return (
            MergeResult("merged") if pull["state"] == "MERGED" else merge_refusal("It is closed.")
        )
    if pull["isInMergeQueue"]:
        return MergeResult("queued")
    if pull["baseRepository"]["viewerPermission"] in ("READ", "TRIAGE"):
        return merge_refusal("The token's user may not merge there. Ask a maintainer.")
    if state == "UNKNOWN":
        raise TryLater("GitHub is still working out whether it can be merged.")
    obstacles = [
        (pull["isDraft"], "It is a draft.", True),
        (state == "DIRTY", f"It conflicts with {base}.", True),
        (state == "BEHIND", f"It is behind {base}, which must be merged in first.", True),
        ("CHANGES_REQUESTED" in stances, "A reviewer has requested changes.", True),
        ("REVIEW_REQUIRED" in stances, "It needs an approval.", False),
        (state not in ("CLEAN", "HAS_HOOKS", "UNSTABLE"), f"A rule of {base} is not met.", False),
    ]
    return next(
        (merge_refusal(why, mendable=mendable) for holds, why, mendable in obstacles if holds), None
    )


def _method(pull: Any) -> str:
    repository, branch = pull["baseRepository"], pull["baseRef"] or {}
    rules = [each for each in (branch.get("rules") or {}).get("nodes") or () if each]
    allowed = {method for method, setting in _ALLOWED_BY.items() if repository[setting]}
    for rule in rules:
        if listed := (rule["parameters"] or {}).get("allowedMergeMethods"):
            allowed &= {method.lower() for method in listed}
    linear = (branch.get("refUpdateRule") or {}).get("requiresLinearHistory")
    if linear or any(rule["type"] == "REQUIRED_LINEAR_HISTORY" for rule in rules):
        allowed.discard("merge")
    liked = (repository["viewerDefaultMergeMethod"].lower(), *_ALLOWED_BY)
    return next((method for method in liked if method in allowed), "")


async def _write(
    api: GitHubApi, ctx: Context, write: writer.MergePull | writer.Enqueue, done: MergeResult
) -> MergeResult:
    request = writer.WriteRequest(api.url, api.token, write)
    outcome = await run_writer(request, writer_env(api, ctx), "Try again.")
    if isinstance(outcome, writer.Written):
        return done
    if isinstance(outcome, writer.Unanswered):  # the next try first reads whether it went through
        raise TryLater(f"No answer from {api.host}: {outcome.why}.")
    said = one_line(outcome.said, 400)
    if "Base branch was modified" in said:  # as when another was merged at the same moment
        raise TryLater("Its base moved while it was being merged.")
    if outcome.status not in (400, 405, 409, 422):
        raise api.failure(outcome.status, outcome.said, outcome.retry_after)
    return merge_refusal(
        f"GitHub says: {said}", mendable=any(word in said.lower() for word in _MENDABLE)
    )
