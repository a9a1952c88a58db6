"""The parts of GitLab's answers that are read, under its own names."""

import re
from datetime import datetime

from msgspec import Raw, Struct

_BOT_NAME = re.compile(r"(?:^|[._-])bot(?:$|[._-])|^service_account_|^GitLabDuo$", re.IGNORECASE)


class GitLabUser(Struct, frozen=True):
    id: int = 0
    username: str = "ghost"

    @property
    def is_bot(self) -> bool:
        """GitLab names access tokens' users so. It does not mark the many bots with an account."""
        return bool(_BOT_NAME.search(self.username))


class GitLabProject(Struct):
    id: int
    http_url_to_repo: str = ""
    default_branch: str | None = None
    visibility: str = "public"
    merge_method: str = "merge"
    merge_trains_enabled: bool | None = None


class GitLabPipeline(Struct, frozen=True):
    id: int
    project_id: int
    sha: str
    status: str
    web_url: str
    ref: str | None = None
    source: str | None = None
    yaml_errors: str | None = None

    @property
    def is_train(self) -> bool:
        return bool(re.fullmatch(r"refs/merge-requests/\d+/train", self.ref or ""))


class GitLabJob(Struct):
    """A job, a bridge that triggers another pipeline, or a commit status."""

    id: int
    name: str
    status: str
    allow_failure: bool | None = None
    failure_reason: str | None = None
    web_url: str | None = None
    target_url: str | None = None
    description: str | None = None
    pipeline_id: int | None = None
    downstream_pipeline: GitLabPipeline | None = None


class _References(Struct):
    full: str


class _DiffRefs(Struct):
    base_sha: str | None = None


class _Rights(Struct):
    can_merge: bool | None = None


class GitLabItem(Struct):
    """An issue, or with `source_branch` a merge request."""

    id: int
    iid: int
    project_id: int
    title: str
    state: str
    web_url: str
    references: _References
    created_at: datetime
    updated_at: datetime
    author: GitLabUser | None = None
    description: str | None = None
    labels: list[str] = []
    assignees: list[GitLabUser] | None = None
    closed_by: GitLabUser | None = None
    user_notes_count: int = 0
    source_branch: str = ""
    target_branch: str = ""
    source_project_id: int | None = None
    sha: str | None = None
    draft: bool = False
    reviewers: list[GitLabUser] | None = None
    allow_collaboration: bool | None = None
    detailed_merge_status: str = "unchecked"
    has_conflicts: bool = False
    blocking_discussions_resolved: bool = True
    merge_when_pipeline_succeeds: bool = False
    squash_on_merge: bool = False
    merge_user: GitLabUser | None = None
    merged_at: datetime | None = None
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None
    head_pipeline: GitLabPipeline | None = None
    diff_refs: _DiffRefs | None = None
    user: _Rights | None = None

    @property
    def repo(self) -> str:
        return re.split("[#!]", self.references.full)[0].lower()

    @property
    def undecided(self) -> bool:
        """Whether GitLab has yet to work out if it can be merged."""
        waiting = ("unchecked", "checking", "preparing", "approvals_syncing")
        return bool(self.source_branch) and self.detailed_merge_status in waiting

    @property
    def node(self) -> str:
        """Issues and merge requests have ids of their own, which may be the same."""
        return f"{'MergeRequest' if self.source_branch else 'Issue'}/{self.id}/"


class _LineEnd(Struct):
    """Older versions kept the numbers of a note that came by the API as text."""

    type: str | None = None
    old_line: int | str | None = None
    new_line: int | str | None = None


class _LineRange(Struct):
    start: _LineEnd | None = None


class NotePosition(Struct):
    head_sha: str | None = None
    old_path: str | None = None
    new_path: str | None = None
    old_line: int | None = None
    new_line: int | None = None
    line_range: _LineRange | None = None


class GitLabNote(Struct):
    id: int
    created_at: datetime
    updated_at: datetime
    author: GitLabUser
    body: str = ""
    system: bool = False
    internal: bool = False
    resolvable: bool = False
    resolved: bool = False
    resolved_by: GitLabUser | None = None
    position: NotePosition | None = None


class GitLabDiscussion(Struct):
    id: str
    individual_note: bool
    notes: list[GitLabNote]


class GitLabReviewer(Struct):
    """Also one who has approved, who has no `state`."""

    user: GitLabUser
    state: str = ""


class GitLabApprovals(Struct):
    approved_by: list[GitLabReviewer] = []
    approvals_left: int | None = None


class DiffVersion(Struct):
    head_commit_sha: str
    created_at: datetime


class GitLabMember(Struct):
    access_level: int = 0


class GitLabLabel(Struct):
    name: str


class ResourceEvent(Struct):
    """A change of a label or of the state."""

    id: int
    created_at: datetime
    user: GitLabUser | None = None
    action: str = ""
    label: GitLabLabel | None = None
    state: str = ""


class GitLabTodo(Struct):
    target_type: str
    target: Raw
    """It may also be a commit, a design or an epic."""
    project: GitLabProject | None = None
    """None for a group's work item, whose `target_type` may be that of an issue."""


class GitLabCommit(Struct):
    id: str
    message: str
    authored_date: datetime
    committed_date: datetime
    parent_ids: list[str] | None = None
    web_url: str = ""


class GitLabComparison(Struct):
    commits: list[GitLabCommit]


class _HookItem(Struct):
    iid: int | None = None
    sha: str | None = None


class _HookProject(Struct):
    web_url: str
    path_with_namespace: str


class GitLabDelivery(Struct):
    """Only the fields of a webhook that name a topic."""

    object_kind: str = ""
    project: _HookProject | None = None
    object_attributes: _HookItem | None = None
    merge_request: _HookItem | None = None
    issue: _HookItem | None = None
    sha: str | None = None
    ref: str | None = None
