"""Gitea's answers in the forge toolkit's terms. Everything here is pure."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from urllib.parse import urljoin

from msgspec import structs

from zero_gitea import models
from zero_hub.api import forges
from zero_hub.api.forges import CheckOutcome, CheckSnapshot, ForgeComment, ItemAction, TextVersion

_REVIEW_STATES = {
    "APPROVED": "APPROVED",
    "REQUEST_CHANGES": "CHANGES_REQUESTED",
    "COMMENT": "COMMENTED",
}
"""The others are a draft, and a mere request for a review."""
_OUTCOMES: dict[str, CheckOutcome] = {
    "pending": "running",
    "success": "passed",
    "warning": "neutral",
    "skipped": "skipped",
}
_ACTIONS_OUTCOMES: dict[str, CheckOutcome] = {
    "Has been cancelled": "cancelled",
    "Has been skipped": "skipped",
}
"""Actions posts these as a failure, and in older versions as a success."""
_JOB_LINK = re.compile(r"/actions/runs/\d+/jobs/\d+$")


class GiteaSnapshot(forges.ItemSnapshot, frozen=True, kw_only=True):
    """Only the reviews tell whose review is awaited, so they are read with a pull request."""

    reviews: Sequence[models.GiteaReview] = ()
    mergeable: bool = False
    behind: bool = False
    merge_method: str = ""


def item_snapshot(found: models.GiteaItem, repo: models.GiteaRepository) -> GiteaSnapshot:
    updated = found.updated_at.timestamp()
    return GiteaSnapshot(
        node=f"{repo.id}/{found.number}",
        url=found.html_url,
        repo=repo.full_name.lower(),
        number=found.number,
        state="open" if found.state == "open" else "closed",
        title=found.title,
        body=found.body,
        author=found.login,
        by_bot=found.by_bot,
        created=found.created_at.timestamp(),
        updated=updated,
        stamp=f"{updated} {found.comments}",
        labels=tuple(label.name for label in found.labels or ()),
        assignees=tuple(user.login for user in found.assignees or ()),
        private=repo.private,
    )


def pull_snapshot(
    pull: models.GiteaPull, reviews: Sequence[models.GiteaReview], *, signed_in: bool
) -> GiteaSnapshot:
    head, base = pull.head.repo, pull.base.repo
    item, behind = item_snapshot(pull, base), pull.merge_base != pull.base.sha
    draft = pull.draft or pull.title.upper().startswith(("WIP:", "[WIP]"))
    # `requested_reviewers` also lists everyone who has reviewed.
    last = {each.team.name if each.team else each.login: each.state for each in reviews}
    may_push = [bool(each and each.permissions and each.permissions.push) for each in (head, base)]
    fork = head is None or head.id != base.id
    if not signed_in:  # Those are then a visitor's rights, and git has a sign-in of its own.
        may_push = [not fork, True]
    details = forges.PullDetails(
        head_branch=pull.head.label,
        head_ref=f"refs/pull/{pull.number}/head",
        head_clone_url=head.clone_url if head else "",
        base_clone_url=base.clone_url,
        fork=fork,
        can_push=may_push[0] or (may_push[1] and pull.allow_maintainer_edit and head is not None),
        created=item.created,
        additions=pull.additions,
        deletions=pull.deletions,
        requested=tuple(name for name, state in last.items() if state == "REQUEST_REVIEW"),
        checks_url=pull.html_url,
        merge_base=pull.merge_base,
        merge_commit=pull.merge_commit_sha or "",
        merged_at=pull.merged_at.timestamp() if pull.merged_at else 0,
    )
    return structs.replace(
        item,
        state="merged" if pull.merged else item.state,
        closed_by=pull.merged_by.login if pull.merged_by else "",
        head=pull.head.sha,
        base=pull.base.label,
        draft=draft,
        # Nor is a draft mergeable, or one that is being checked. One that has all of its base
        # cannot conflict with it.
        conflicts=False if pull.mergeable or not behind else None if draft else True,
        pull=details,
        reviews=reviews,
        mergeable=pull.mergeable,
        behind=behind,
        merge_method=_merge_method(base),
    )


def plain_comment(said: models.GiteaComment) -> ForgeComment:
    text, at = forges.visible(said.body), said.updated_at.timestamp()
    anchor = f"issuecomment-{said.id}"
    return ForgeComment(
        "comment", said.id, anchor, said.html_url, said.login, text, at, said.by_bot
    )


def submitted(reviews: Sequence[models.GiteaReview]) -> list[models.GiteaReview]:
    return [each for each in reviews if each.state in _REVIEW_STATES]


def review_comment(review: models.GiteaReview, state: str = "") -> ForgeComment:
    return ForgeComment(
        "review",
        review.id,
        review.html_url.partition("#")[2] or f"review-{review.id}",
        review.html_url,
        review.login,
        forges.visible(review.body),
        review.submitted_at.timestamp(),
        review.by_bot,
        review.commit_id,
        state=state or _REVIEW_STATES[review.state],
    )


def diff_threads(
    inline: Sequence[tuple[models.GiteaComment, str]], repliers: Collection[str]
) -> tuple[list[ForgeComment], list[forges.ReviewThread]]:
    """The comments on the diff, each given with its review's commit, and their threads.

    A comment names no parent, so it joins the last thread on its line. If the code there has
    changed it starts another, unless it is by one of the `repliers`, who answer after a fix.
    """
    comments, threads = [], []
    firsts: dict[forges.DiffPlace, models.GiteaComment] = {}
    for said, commit in sorted(inline, key=lambda each: each[0].id):
        line, removed = said.position or said.original_position or None, not said.position
        where = forges.DiffPlace(said.path, line, removed=removed)
        place = forges.DiffPlace(said.path, line, removed=removed, hunk=said.diff_hunk)
        first = firsts.get(where)
        if not first or (first.diff_hunk != said.diff_hunk and said.login.lower() not in repliers):
            first = firsts[where] = said
            by = said.resolver.login if said.resolver else ""
            threads.append(
                forges.ReviewThread(str(said.id), bool(by), place, by, said.id, said.html_url)
            )
        plain = plain_comment(said)
        comments.append(replace(plain, kind="inline", commit=commit, place=place, root=first.id))
    return comments, threads


def check_snapshot(status: models.GiteaStatus, commit: str, web_url: str) -> CheckSnapshot:
    """An Actions job shows as a status with a relative link, and with no user as its creator."""
    by_user = status.creator is not None and status.creator.id > 0
    is_job = not by_user and _JOB_LINK.search(status.target_url) is not None
    outcome = _OUTCOMES.get(status.status, "failed")
    url = urljoin(web_url, status.target_url) if status.target_url else ""
    return CheckSnapshot(
        key=f"s{status.context}",
        # A job's name ends with its event, which differs on the base branch.
        identity=re.sub(r" \(\w+\)$", "", status.context) if is_job else status.context,
        name=status.context,
        context=status.context,
        outcome=_ACTIONS_OUTCOMES.get(status.description, outcome) if is_job else outcome,
        attempt=str(status.id) if is_job else forges.digest(f"{url} {status.description}"),
        url=url,
        summary=status.description,
        may_stall=not (is_job and status.description == "Has started running"),
        ref=commit if is_job else "",
    )


def merge_snapshot(
    item: GiteaSnapshot,
    checks: Sequence[CheckSnapshot],
    branch: models.GiteaBranch,
    rules: models.GiteaProtection,
) -> forges.MergeSnapshot:
    """`mergeable` ignores checks and approvals, so the state is worked out from those."""
    globs = (branch.status_check_contexts or []) if branch.enable_status_check else []
    required = [
        name
        for glob in globs
        for name in [c.context for c in checks if _matches(c.context, glob)] or [glob]
    ]
    passed = {each.context for each in checks if each.outcome in ("passed", "neutral", "skipped")}
    # Anyone may review a public pull request. Only a writer's latest review is official.
    official = [each for each in item.reviews if each.official and not each.dismissed]
    stances = tuple(
        forges.ReviewStance(each.login, each.state == "APPROVED", each.commit_id)
        for each in official
        if each.state == "REQUEST_CHANGES"
        or (each.state == "APPROVED" and not (each.stale and rules.ignore_stale_approvals))
    )
    awaited = any(each.state == "REQUEST_REVIEW" for each in official)
    short = sum(each.approves for each in stances) < branch.required_approvals
    short |= awaited and rules.block_on_official_review_requests
    state: forges.MergeState = "clear"
    if not (item.mergeable or item.draft):
        state = "unknown"
    elif item.behind and rules.block_on_outdated_branch:
        state = "behind"
    elif short or not passed.issuperset(required):
        state = "blocked"
    return forges.MergeSnapshot(
        state=state,
        rules=forges.MergeRules(tuple(dict.fromkeys(required)), branch.required_approvals),
        stances=stances,
        review_required=short,
        can_merge=branch.user_can_merge,
    )


def commit_snapshot(found: models.GiteaCommit) -> forges.CommitSnapshot:
    text, parent = found.commit, found.parents[0].sha if found.parents else ""
    made = text.author.date.timestamp() if text.author.date == text.committer.date else 0
    return forges.CommitSnapshot(found.sha, text.message, made, found.html_url, parent)


def item_history(
    item: GiteaSnapshot, events: Sequence[models.GiteaTimelineEvent]
) -> forges.ItemHistory:
    renames = [each for each in events if each.type == "change_title"]
    times = [-math.inf, *(each.created_at.timestamp() for each in renames)]
    titles = [*(each.old_title for each in renames), item.title]
    # An edit of the description leaves no event. It is known to be as it was at an action only
    # if nothing at all has changed since the second of that action.
    body = TextVersion(item.updated - 0.5, forges.visible(item.body))
    return forges.ItemHistory(
        list(_actions(item, events)), list(map(TextVersion, times, titles)), [body]
    )


def _actions(
    item: GiteaSnapshot, events: Sequence[models.GiteaTimelineEvent]
) -> Iterator[ItemAction]:
    for each in (event for event in events if not event.removed_assignee):
        kind: forges.ActionKind
        person = each.assignee.login if each.assignee else forges.ANYONE
        match each.type:
            case "label" if each.body == "1" and each.label and each.label.name in item.labels:
                kind, value = "label", each.label.name
            case "assignees":
                kind, value = "assign", person
            case "review_request":
                kind, value = "review", person
            case "reopen":
                kind, value = "reopen", ""
            case _:
                continue
        at = each.created_at.timestamp()
        yield ItemAction(str(each.id), kind, each.login, at, value, each.by_bot)


def _merge_method(repo: models.GiteaRepository) -> str:
    allowed = {
        "squash": repo.allow_squash_merge,
        "merge": repo.allow_merge_commits,
        "rebase": repo.allow_rebase,
        "rebase-merge": repo.allow_rebase_explicit,
        "fast-forward-only": repo.allow_fast_forward_only_merge,
    }
    return next((each for each in (repo.default_merge_style, *allowed) if allowed.get(each)), "")


def _matches(context: str, glob: str) -> bool:
    """Gitea's globs also have `{a,b}`."""
    if choice := re.search(r"\{([^{}]*)\}", glob):
        start, end = glob[: choice.start()], glob[choice.end() :]
        return any(_matches(context, start + each + end) for each in choice[1].split(","))
    return context == glob or fnmatchcase(context, glob)
