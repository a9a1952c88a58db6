"""The parts of Gitea's answers that are read. It gives null for most empty lists."""

from datetime import datetime

from msgspec import Struct

_ACTIONS_USER = -2


class GiteaUser(Struct):
    id: int = 0
    login: str = "Ghost"


class GiteaNamed(Struct):
    """A label or a team."""

    id: int
    name: str


class GiteaTeam(Struct):
    id: int
    units_map: dict[str, str] | None = None

    @property
    def may_write(self) -> bool:
        rights = map((self.units_map or {}).get, ("repo.code", "repo.issues", "repo.pulls"))
        return any(each in ("write", "admin", "owner") for each in rights)


class GiteaAuthored(Struct, kw_only=True):
    user: GiteaUser | None = None
    original_author: str = ""
    body: str = ""
    html_url: str = ""

    @property
    def login(self) -> str:
        """Text that was imported from another forge bears the login of whoever imported it."""
        if self.original_author:
            return f"{self.original_author} (imported)"
        return (self.user or GiteaUser()).login

    @property
    def by_bot(self) -> bool:
        """Gitea has no bot accounts, so the name has to do. It earns no trust."""
        named = self.login.lower().endswith(("-bot", "_bot", "[bot]", "renovate"))
        return named or (self.user is not None and self.user.id == _ACTIONS_USER)


class GiteaRights(Struct):
    push: bool = False


class GiteaRepository(Struct):
    id: int
    full_name: str
    html_url: str = ""
    clone_url: str = ""
    private: bool | None = None
    permissions: GiteaRights | None = None
    default_merge_style: str = ""
    allow_merge_commits: bool = False
    allow_squash_merge: bool = False
    allow_rebase: bool = False
    allow_rebase_explicit: bool = False
    allow_fast_forward_only_merge: bool = False


class GiteaItem(GiteaAuthored, kw_only=True):
    number: int
    title: str
    state: str
    created_at: datetime
    updated_at: datetime
    comments: int = 0
    labels: list[GiteaNamed] | None = None
    assignees: list[GiteaUser] | None = None


class GiteaIssue(GiteaItem, kw_only=True):
    repository: GiteaRepository
    pull_request: dict[str, object] | None = None

    @property
    def node(self) -> str:
        """A pull request has one id as an issue and another as itself, so neither will do."""
        return f"{self.repository.id}/{self.number}"


class GiteaPullEnd(Struct):
    label: str
    """The branch's name. `ref` has it only until the branch is deleted."""
    sha: str
    repo: GiteaRepository | None = None


class GiteaBaseEnd(Struct):
    label: str
    sha: str
    repo: GiteaRepository


class GiteaPull(GiteaItem, kw_only=True):
    head: GiteaPullEnd
    base: GiteaBaseEnd
    merge_base: str = ""
    draft: bool = False
    mergeable: bool = False
    merged: bool = False
    merged_at: datetime | None = None
    merged_by: GiteaUser | None = None
    merge_commit_sha: str | None = None
    allow_maintainer_edit: bool = False
    additions: int = 0
    deletions: int = 0


class GiteaComment(GiteaAuthored, kw_only=True):
    id: int
    updated_at: datetime
    path: str = ""
    position: int = 0
    original_position: int = 0
    diff_hunk: str = ""
    resolver: GiteaUser | None = None


class GiteaReview(GiteaAuthored, kw_only=True):
    id: int
    state: str
    submitted_at: datetime
    team: GiteaNamed | None = None
    commit_id: str = ""
    official: bool = False
    stale: bool = False
    dismissed: bool = False
    comments_count: int = 0


class GiteaTimelineEvent(GiteaAuthored, kw_only=True):
    id: int
    type: str
    created_at: datetime
    label: GiteaNamed | None = None
    assignee: GiteaUser | None = None
    assignee_team: GiteaNamed | None = None
    removed_assignee: bool = False
    old_title: str = ""
    review_id: int = 0


class GiteaStatus(Struct):
    id: int
    status: str
    context: str
    description: str = ""
    target_url: str = ""
    creator: GiteaUser | None = None


class GiteaJobStep(Struct):
    name: str
    conclusion: str = ""
    started_at: datetime | None = None
    completed_at: datetime | None = None


class GiteaJob(Struct):
    """A job or a run of Actions."""

    id: int
    html_url: str = ""
    steps: list[GiteaJobStep] | None = None


class GiteaBranch(Struct):
    required_approvals: int = 0
    enable_status_check: bool = False
    status_check_contexts: list[str] | None = None
    user_can_merge: bool = True
    effective_branch_protection_name: str = ""
    """Only an admin is told."""


class GiteaProtection(Struct):
    block_on_outdated_branch: bool = False
    block_on_official_review_requests: bool = False
    ignore_stale_approvals: bool = False


class GiteaSignature(Struct):
    date: datetime


class GiteaCommitText(Struct):
    message: str
    author: GiteaSignature
    committer: GiteaSignature


class GiteaParent(Struct):
    sha: str


class GiteaCommit(Struct):
    sha: str
    html_url: str
    commit: GiteaCommitText
    parents: list[GiteaParent] | None = None


class GiteaComparison(Struct):
    commits: list[GiteaCommit] | None = None


class GiteaNumbered(Struct):
    number: int


class GiteaDelivery(Struct):
    """Only the fields of a webhook that name a topic."""

    repository: GiteaRepository | None = None
    issue: GiteaNumbered | None = None
    pull_request: GiteaNumbered | None = None
    sha: str = ""
    ref: str = ""
