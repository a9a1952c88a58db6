"""A merge request or an issue, and what decides its merge, in the toolkit's terms. All is pure."""

import re
from collections.abc import Mapping, Sequence

from zero_gitlab.models import (
    GitLabApprovals,
    GitLabCommit,
    GitLabItem,
    GitLabNote,
    GitLabReviewer,
    GitLabUser,
)
from zero_hub.api import forges, one_line
from zero_hub.api.forges import ForgeComment, MergeState, ReviewStance

_STATES: dict[str, MergeState] = {"mergeable": "clear", "need_rebase": "behind"}
_DRAFT = re.compile(r"\A(?:\s*(?:\[draft\]|\(draft\)|draft:))+\s*", re.IGNORECASE)
_REASONS = {
    "ci_must_pass": "the project requires a pipeline that has passed",
    "commits_status": "its branch has no commits, or is gone",
    "merge_request_blocked": "it depends on another merge request",
    "merge_time": "it is set to merge only after a later time",
    "status_checks_must_pass": "an external status check has not passed",
}
_JOINED = re.compile(r"started a \[?merge train|added this merge request to the \[?merge train")
_LEFT = re.compile(r"removed this merge request from the \[?merge train")
_BECAUSE = re.compile(r" because (.*?)\.?(?: \[Learn more\].*)?$", re.DOTALL)


class GitLabSnapshot(forges.ItemSnapshot, frozen=True, kw_only=True):
    raw: GitLabItem
    objectors: tuple[str, ...] = ()
    """The reviewers who are listed as having requested changes."""


def item_snapshot(
    item: GitLabItem,
    stamp: str,
    reviewers: Sequence[GitLabReviewer],
    size: Mapping[str, int],
    fork_url: str,
) -> GitLabSnapshot:
    author, merged, head = item.author or GitLabUser(), item.state == "merged", item.sha or ""
    ender = item.merge_user if merged else item.closed_by
    base_url = f"{item.web_url.rpartition('/-/')[0]}.git"
    fork = item.source_project_id != item.project_id
    pull = forges.PullDetails(
        head_branch=item.source_branch,
        head_ref=f"refs/merge-requests/{item.iid}/head",
        head_clone_url=fork_url if fork else base_url,
        base_clone_url=base_url,
        fork=fork,
        can_push=not fork or bool(fork_url and item.allow_collaboration),
        created=item.created_at.timestamp(),
        additions=size.get("additions", 0),
        deletions=size.get("deletions", 0),
        requested=tuple(
            each.user.username
            for each in reviewers
            if each.state in ("unreviewed", "review_started")
        ),
        checks_url=f"{item.web_url}/pipelines",
        # A fast-forward makes no commit of its own.
        merge_commit=(item.merge_commit_sha or item.squash_commit_sha or head) if merged else "",
        merged_at=item.merged_at.timestamp() if item.merged_at else 0,
        merge_base=(item.diff_refs and item.diff_refs.base_sha) or "",
        sign="!",
    )
    return GitLabSnapshot(
        raw=item,
        objectors=tuple(r.user.username for r in reviewers if r.state == "requested_changes"),
        node=item.node,
        url=item.web_url,
        repo=item.repo,
        number=item.iid,
        state="merged" if merged else "closed" if item.state == "closed" else "open",
        title=_DRAFT.sub("", item.title) if item.draft else item.title,  # Or ready is an edit too.
        body=item.description or "",
        author=author.username,
        by_bot=author.is_bot,
        created=item.created_at.timestamp(),
        updated=item.updated_at.timestamp(),
        stamp=stamp,
        labels=tuple(item.labels),
        assignees=tuple(each.username for each in item.assignees or ()),
        private=False,  # See `GitLabForge.is_private`.
        closed_by=ender.username if ender else "",
        head=head,
        base=item.target_branch,
        draft=item.draft,
        conflicts=_conflicts(item),
        pull=pull if item.source_branch else None,
    )


def merge_snapshot(
    item: GitLabSnapshot,
    approvals: GitLabApprovals,
    reviews: Sequence[ForgeComment],
    system: Sequence[GitLabNote],
) -> forges.MergeSnapshot:
    """`detailed_merge_status` names one blocker at most, so each has a source of its own too."""
    raw, status = item.raw, item.raw.detailed_merge_status
    last = {each.author: each for each in reviews if each.state}
    approvers = [each.user.username for each in approvals.approved_by]
    # Asking a reviewer again resets their state, though they have not changed their mind.
    asked = [each.username for each in raw.reviewers or ()]
    objectors = [
        login
        for login, review in last.items()
        if review.state == "CHANGES_REQUESTED" and (login in asked or status == "requested_changes")
    ]
    stances = [ReviewStance(a, True, last[a].commit if a in last else "") for a in approvers]
    stances += [
        ReviewStance(login, False)
        for login in dict.fromkeys([*item.objectors, *objectors])
        if login not in approvers
    ]
    missing, auto = approvals.approvals_left or 0, raw.merge_when_pipeline_succeeds
    train = [note for note in system if _JOINED.match(note.body) or _LEFT.match(note.body)]
    queued = auto and bool(train) and not _LEFT.match(train[-1].body)
    stops = [note for note in system if re.match(r"(?:aborted|canceled) .*automatic", note.body)]
    return forges.MergeSnapshot(
        state="unknown" if raw.undecided else _STATES.get(status, "blocked"),
        reason=_REASONS.get(status, f"GitLab says `{one_line(status, 60)}`"),
        rules=forges.MergeRules(
            approvals=missing and missing + len(approvers),
            resolved_threads=not raw.blocking_discussions_resolved,
        ),
        stances=tuple(stances),
        review_required=bool(missing) or status == "not_approved",
        can_merge=raw.user.can_merge if raw.user else None,
        queued=queued,
        queue_exit=_train_exit(raw, train),
        auto_merge=auto and not queued,
        auto_merge_reason=_because(stops[-1]) if stops else "",
    )


def commit_snapshot(commit: GitLabCommit) -> forges.CommitSnapshot:
    made = commit.committed_date.timestamp() if commit.committed_date == commit.authored_date else 0
    parent = next(iter(commit.parent_ids or ()), "")
    return forges.CommitSnapshot(commit.id, commit.message, made, commit.web_url, parent)


def _conflicts(item: GitLabItem) -> bool | None:
    """`has_conflicts` is also true of a branch with no commits."""
    if item.undecided:
        return None
    empty = item.diff_refs is not None and item.diff_refs.base_sha == item.sha
    return item.has_conflicts and not (empty or item.detailed_merge_status == "commits_status")


def _train_exit(item: GitLabItem, train: Sequence[GitLabNote]) -> forges.QueueExit | None:
    note = next((each for each in reversed(train) if _LEFT.match(each.body)), None)
    if note is None:
        return None
    pipeline, reason = item.head_pipeline, _because(note)
    commit = pipeline.sha if pipeline and pipeline.is_train else ""
    by = "" if reason else note.author.username
    return forges.QueueExit(str(note.id), reason, by, commit, manual=not reason)


def _because(note: GitLabNote) -> str:
    found = _BECAUSE.search(note.body)
    return one_line(found[1], 300) if found else ""
