"""A pull request or an issue, its commits, and the names that it goes by."""

import re

from zero_github.client.models import CommitComparison, IssueEvent, RestCommit, RestIssue, RestPull
from zero_hub.api.forges import (
    AuthorTrust,
    CommitSnapshot,
    ItemSnapshot,
    ItemState,
    ItemTarget,
    PullDetails,
    PushSnapshot,
)

_LOCATION = re.compile(r"/([\w.-]+/[\w.-]+)/(?:pull|issues)/(\d+)$", re.ASCII)


def location(found: RestIssue, repo: str, number: int) -> tuple[str, int]:
    """Its repository and number now, after any rename or transfer."""
    link = _LOCATION.search(found.html_url)
    return (link[1].lower(), int(link[2])) if link else (repo, number)


def is_private(found: RestIssue) -> bool | None:
    return found.base.repo.private if isinstance(found, RestPull) and found.base.repo else None


def item_snapshot(
    found: RestIssue, target: ItemTarget, author: AuthorTrust, closing: IssueEvent | None
) -> ItemSnapshot:
    """`closing` is the event that closed a pull request which GitHub does not call merged."""
    pull = found if isinstance(found, RestPull) else None
    repo, number = location(found, target.repo, target.number)
    labels = tuple(each if isinstance(each, str) else each.name for each in found.labels)
    state: ItemState = "open" if found.state == "open" else "closed"
    landing = closing.commit_id if closing else None
    # A bot that lands commits itself has one of them close the pull request, or labels it.
    marked = bool(landing) or "merged" in map(str.lower, labels)
    landed = pull is not None and state == "closed" and not pull.merged and marked
    closer = (pull and pull.merged_by) or (closing and closing.actor) or found.closed_by
    updated = found.updated_at.timestamp()
    return ItemSnapshot(
        node=found.node_id,
        url=found.html_url,
        repo=repo,
        number=number,
        state="merged" if landed or (pull and pull.merged) else state,
        title=found.title,
        body=found.body or "",
        author=found.login,
        trusted=author.trusted,
        ours=author.ours,
        updated=updated,
        stamp=f"{updated} {found.comments} {pull.review_comments if pull else 0}",
        labels=labels,
        assignees=tuple(user.login for user in found.assignees or ()),
        private=is_private(found),
        closed_by=closer.login if closer else "",
        close_reason=(found.state_reason or "").replace("_", " "),
        head=pull.head.sha if pull else "",
        base=pull.base.ref if pull else "",
        draft=pull is not None and pull.draft,
        conflicts=None if pull is None or pull.mergeable is None else not pull.mergeable,
        landed=landed,
        pull=_details(pull, number, author, landing) if pull else None,
    )


def push_snapshot(compared: CommitComparison) -> PushSnapshot:
    commits = tuple(map(commit_snapshot, compared.commits))
    return PushSnapshot(compared.status != "ahead", compared.total_commits, commits)


def commit_snapshot(found: RestCommit) -> CommitSnapshot:
    made = found.commit.made.timestamp() if found.commit.made else 0
    return CommitSnapshot(found.sha, found.commit.message, made, found.html_url)


def _details(pull: RestPull, number: int, author: AuthorTrust, landing: str | None) -> PullDetails:
    head, base = pull.head.repo, pull.base.repo
    fork = not (head and base and head.full_name == base.full_name)
    people = [user.login for user in pull.requested_reviewers or ()]
    merged_at = pull.merged_at or pull.closed_at
    return PullDetails(
        head_branch=pull.head.ref,
        head_ref=f"refs/pull/{number}/head",
        head_clone_url=head.clone_url if head else "",
        base_clone_url=base.clone_url if base else "",
        fork=fork,
        # REST does not tell the token's own role, so GraphQL's answer replaces this where it can.
        can_push=head is not None and (not fork or author.ours or pull.maintainer_can_modify),
        created=pull.created_at.timestamp(),
        additions=pull.additions,
        deletions=pull.deletions,
        requested=(*people, *(team.slug for team in pull.requested_teams or ())),
        checks_url=f"{pull.html_url}/checks",
        # Before the merge, `merge_commit_sha` names a trial merge.
        merge_commit=(pull.merge_commit_sha if pull.merged else landing) or "",
        merged_at=merged_at.timestamp() if merged_at else 0,
    )
