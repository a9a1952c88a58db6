"""The parts of GitHub's REST answers that are read.

A field with no default is one that GitHub's OpenAPI description requires. States are plain text,
since GitHub adds to them.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Protocol

from msgspec import Struct


class ListEntry(Protocol):
    """An entry of a paged list. A page is iterable, whatever GitHub wraps it in."""

    id: int


class RestUser(Struct):
    login: str
    type: str = "User"


class AuthoredText(Struct, kw_only=True):
    user: RestUser | None = None
    author_association: str = "NONE"
    body: str | None = None

    @property
    def login(self) -> str:
        return self.user.login if self.user else "ghost"  # GitHub's name for a deleted user


class RestRepository(Struct):
    full_name: str
    private: bool
    clone_url: str = ""


class RestBranch(Struct):
    ref: str
    sha: str
    repo: RestRepository | None = None


class RestLabel(Struct):
    name: str = ""


class RestTeam(Struct):
    slug: str


class AutoMerge(Struct):
    merge_method: str


class RestIssue(AuthoredText, kw_only=True):
    node_id: str
    html_url: str
    state: str
    title: str
    updated_at: datetime
    comments: int
    labels: list[RestLabel | str]
    assignees: list[RestUser] | None = None
    state_reason: str | None = None
    closed_by: RestUser | None = None


class RestPull(RestIssue, kw_only=True):
    head: RestBranch
    base: RestBranch
    merged: bool
    mergeable: bool | None
    merged_at: datetime | None
    merged_by: RestUser | None
    review_comments: int
    created_at: datetime
    draft: bool = False
    closed_at: datetime | None = None
    merge_commit_sha: str | None = None
    mergeable_state: str = "unknown"
    auto_merge: AutoMerge | None = None
    maintainer_can_modify: bool = False
    additions: int = 0
    deletions: int = 0
    requested_reviewers: list[RestUser] | None = None
    requested_teams: list[RestTeam] | None = None


class ListedPull(Struct):
    number: int
    state: str
    head: RestBranch
    created_at: datetime


class RestComment(AuthoredText, kw_only=True):
    id: int
    html_url: str
    updated_at: datetime


class InlineComment(RestComment, kw_only=True):
    path: str
    diff_hunk: str
    pull_request_review_id: int | None
    in_reply_to_id: int | None = None
    line: int | None = None
    start_line: int | None = None
    original_line: int | None = None
    original_start_line: int | None = None
    original_commit_id: str = ""
    side: str | None = None
    start_side: str | None = None
    subject_type: str = "line"

    @property
    def root(self) -> int:
        return self.in_reply_to_id or self.id


class RestReview(AuthoredText, kw_only=True):
    id: int
    html_url: str
    state: str
    submitted_at: datetime | None = None
    commit_id: str | None = None


class Reaction(Struct):
    id: int
    user: RestUser | None
    created_at: datetime


class Dismissal(Struct):
    review_id: int
    dismissal_message: str | None


class IssueEvent(Struct):
    id: int = 0
    event: str = ""
    commit_id: str | None = None
    actor: RestUser | None = None
    dismissed_review: Dismissal | None = None


class RestApp(Struct):
    slug: str = ""


class RestSuite(Struct):
    id: int


class CheckOutput(Struct):
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations_count: int = 0


class Annotation(Struct):
    path: str
    start_line: int
    annotation_level: str | None
    title: str | None
    message: str | None


class CheckRun(Struct):
    id: int
    name: str
    head_sha: str
    status: str
    conclusion: str | None
    completed_at: str | None
    html_url: str | None
    output: CheckOutput
    app: RestApp | None = None
    check_suite: RestSuite | None = None


class CheckRuns(Struct):
    check_runs: list[CheckRun]

    def __iter__(self) -> Iterator[CheckRun]:
        return iter(self.check_runs)


class RestStatus(Struct):
    id: int
    context: str
    state: str
    description: str | None
    target_url: str | None


class CombinedStatus(Struct):
    statuses: list[RestStatus]

    def __iter__(self) -> Iterator[RestStatus]:
        return iter(self.statuses)


class WorkflowRun(Struct):
    id: int
    workflow_id: int
    event: str
    status: str | None
    conclusion: str | None
    html_url: str
    name: str | None = None
    path: str = ""
    check_suite_id: int = 0
    run_attempt: int = 1


class WorkflowRuns(Struct):
    workflow_runs: list[WorkflowRun]

    def __iter__(self) -> Iterator[WorkflowRun]:
        return iter(self.workflow_runs)


class RestJob(Struct):
    id: int
    conclusion: str | None


class JobList(Struct):
    jobs: list[RestJob]

    def __iter__(self) -> Iterator[RestJob]:
        return iter(self.jobs)


class ErrorDetail(Struct):
    message: str = ""


class ErrorBody(Struct):
    message: str
    errors: list[ErrorDetail | str] = []

    @property
    def reasons(self) -> str:
        """For a search that is refused, `message` is only "Validation Failed"."""
        details = (each if isinstance(each, str) else each.message for each in self.errors)
        return ": ".join(filter(None, [self.message, *details]))


class Signature(Struct):
    date: datetime | None = None


class GitCommit(Struct):
    message: str
    author: Signature | None
    committer: Signature | None

    @property
    def made(self) -> datetime | None:
        """None once it has been amended or rebased, which moves only the committer's date."""
        return self.author.date if self.author and self.author == self.committer else None


class RestParent(Struct):
    sha: str


class RestCommit(Struct):
    sha: str
    commit: GitCommit
    html_url: str = ""
    parents: list[RestParent] = []


class CommitComparison(Struct):
    status: str
    total_commits: int
    commits: list[RestCommit]


class RestRole(Struct):
    permission: str
    role_name: str = ""


def nodes_of(connection: Any) -> list[Any]:
    """The entries of a GraphQL list. GitHub gives null for any part that it fails to read."""
    return list(filter(None, (connection or {}).get("nodes") or ()))
