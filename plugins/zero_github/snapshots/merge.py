"""What decides a merge, from GraphQL's answer to `MERGE`, or from REST where there is none."""

from typing import Any

from msgspec import structs

from zero_github.client.models import RestPull, nodes_of
from zero_hub.api import one_line
from zero_hub.api.forges import MergeRules, MergeSnapshot, MergeState, QueueExit, ReviewStance

# A conflict and a draft have their own fields, and hide whatever else is in the way.
_STATES: dict[str, MergeState] = {
    "clean": "clear",
    "has_hooks": "clear",
    "unstable": "unstable",
    "blocked": "blocked",
    "behind": "behind",
}
_WRITERS = ("ADMIN", "MAINTAIN", "WRITE")


def from_rest(pull: RestPull, last: MergeSnapshot) -> MergeSnapshot:
    """REST shows no rules and no queue, so those stay as they were last read."""
    return structs.replace(
        last,
        state=_STATES.get(pull.mergeable_state, "unknown"),
        auto_merge=pull.auto_merge is not None,
        auto_merge_reason="",
        stances=None,
        review_required=False,
    )


def from_graphql(node: Any) -> MergeSnapshot:
    disabled = _last(node["disabled"])
    head, base = (
        (node[name] or {}).get("viewerPermission") in _WRITERS
        for name in ("headRepository", "baseRepository")
    )
    return MergeSnapshot(
        state=_STATES.get(node["mergeStateStatus"].lower(), "unknown"),
        rules=_rules(node["baseRef"] or {}),
        stances=tuple(
            ReviewStance(_login(each["author"]), each["state"] == "APPROVED", _oid(each["commit"]))
            for each in nodes_of(node["latestOpinionatedReviews"])
            if each["state"] in ("APPROVED", "CHANGES_REQUESTED")
        ),
        review_required=node["reviewDecision"] == "REVIEW_REQUIRED",
        can_push=head or (base and node["maintainerCanModify"]),
        queued=node["isInMergeQueue"],
        queue_exit=_queue_exit(_last(node["removed"])),
        auto_merge=node["autoMergeRequest"] is not None,
        auto_merge_reason=one_line(disabled.get("reason") or ""),
    )


def open_threads(node: Any) -> list[str]:
    return [each["id"] for each in nodes_of(node["reviewThreads"]) if not each["isResolved"]]


def _rules(branch: Any) -> MergeRules:
    """Classic protection and rulesets both apply."""
    classic = branch.get("refUpdateRule") or {}
    rules = [each["parameters"] or {} for each in nodes_of(branch.get("rules"))]
    checks = [name for name in classic.get("requiredStatusCheckContexts") or () if name]
    checks += [each["context"] for rule in rules for each in rule.get("requiredStatusChecks", ())]
    return MergeRules(
        tuple(dict.fromkeys(checks)),
        max(each.get("requiredApprovingReviewCount") or 0 for each in (classic, *rules)),
        bool(classic.get("requiresConversationResolution"))
        or any(rule.get("requiredReviewThreadResolution") for rule in rules),
    )


def _queue_exit(event: Any) -> QueueExit | None:
    """A merge also counts as a removal from the queue."""
    reason = one_line(event.get("reason") or "").lower().replace("_", " ")
    if not event or reason in ("merge", "merged", "already merged"):
        return None
    by, commit = _login(event["actor"]), _oid(event["beforeCommit"])
    return QueueExit(event["id"], reason, by, commit, manual=reason == "manual")


def _last(connection: Any) -> Any:
    return next(reversed(nodes_of(connection)), {})


def _login(actor: Any) -> str:
    return str(actor["login"]) if actor else "ghost"


def _oid(commit: Any) -> str:
    return str(commit["oid"]) if commit else ""
