"""What a plugin reads from its forge. Text is given as it came, and is cleaned where it is used."""

from typing import Literal

from msgspec import Struct

ItemState = Literal["open", "closed", "merged"]
"""The state of a pull request or an issue."""
CheckOutcome = Literal["running", "waiting", "passed", "neutral", "skipped", "failed", "cancelled"]
"""How a check stands. `waiting` needs a person, and `neutral` passed but has something to say."""
MergeState = Literal["clear", "unstable", "blocked", "behind", "unknown"]
"""The forge's own word on merging. `unstable` allows it though some check is not green."""


class PullDetails(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What only a pull request has, apart from what decides whether it can be merged."""

    head_branch: str
    head_ref: str = ""
    """The ref in the base repository that has the head, such as `refs/pull/12/head`."""
    head_clone_url: str = ""
    base_clone_url: str = ""
    fork: bool = False
    can_push: bool = False
    created: float = 0
    additions: int = 0
    deletions: int = 0
    requested: tuple[str, ...] = ()
    """The people and teams whose review is awaited."""
    checks_url: str = ""
    merge_base: str = ""
    """The last commit of the base branch that the head has."""
    merge_commit: str = ""
    """The commit that put it on the base branch, once it is merged."""
    merged_at: float = 0
    sign: Literal["#", "!"] = "#"
    """What goes before its number. With `!` it is called a merge request, as on GitLab."""


class ItemSnapshot(Struct, frozen=True, kw_only=True):
    """A pull request or an issue itself, without its comments and checks."""

    node: str
    """An id that outlasts a rename or a transfer."""
    url: str
    repo: str
    number: int
    state: ItemState
    title: str
    body: str
    author: str
    trusted: bool = False
    ours: bool = False
    """Whether the author is the token's own user."""
    by_bot: bool = False
    """Whether the author is a bot."""
    created: float = 0
    updated: float
    stamp: str
    """Changes when a comment or a review has probably come."""
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    private: bool | None = None
    closed_by: str = ""
    """Who closed or merged it."""
    close_reason: str = ""
    head: str = ""
    """The head commit. Empty for an issue."""
    base: str = ""
    draft: bool = False
    conflicts: bool | None = None
    """None while the forge is working it out."""
    landed: bool = False
    """Whether it counts as merged because a bot put its commits on the base and closed it."""
    pull: PullDetails | None = None


class CommitSnapshot(Struct, frozen=True):
    """One commit."""

    sha: str
    message: str
    made: float = 0
    """When it was made, or 0 if it has been amended or rebased since."""
    url: str = ""
    parent: str = ""
    """Its first parent."""


class PushSnapshot(Struct, frozen=True):
    """How the new head differs from the last."""

    forced: bool
    count: int
    commits: tuple[CommitSnapshot, ...]
    """Oldest first."""


class CheckSnapshot(Struct, frozen=True, kw_only=True):
    """A job, a status, or a run that has no job to show for it."""

    key: str
    """The same for each attempt. Its first letter names the list that it was read from."""
    identity: str
    """The same on any commit, so that the check can be found on the base branch."""
    name: str
    outcome: CheckOutcome
    attempt: str
    """Changes when it is run again."""
    context: str = ""
    """The name by which a rule can require it."""
    note: str = ""
    """How it failed or why it is pending, in the plugin's own words, such as `timed out`."""
    url: str = ""
    summary: str = ""
    findings: int = 0
    """How many remarks it has left on the code."""
    rerun: str = ""
    """The command that reruns its run's failed jobs, once all checks that share it have ended."""
    may_stall: bool = False
    """Whether it can stay pending for ever, as a status or a queued job can."""
    ref: str = ""
    """For the plugin's own use in finding its log."""


class CheckEvidence(Struct, frozen=True):
    """What explains a check's result."""

    log: str = ""
    on_base: bool = False
    """Whether it also fails on the base branch."""
    findings: str = ""
    """Its remarks, one to a line, such as the reason why it was stopped."""
    was_on_base: bool = False
    """Whether it failed on the base branch as that stood when the commit was made."""
    runs_on_base: bool = False
    """Whether it has yet to end on the base branch, where it may fail too."""


class MergeRules(Struct, frozen=True, omit_defaults=True):
    """What the base branch demands."""

    checks: tuple[str, ...] = ()
    """The contexts of the required checks. With none, every check is required."""
    approvals: int = 0
    resolved_threads: bool = False


class ReviewStance(Struct, frozen=True, array_like=True):
    """The latest approval or change request of a reviewer whose word counts."""

    author: str
    approves: bool
    commit: str = ""


class QueueExit(Struct, frozen=True, omit_defaults=True):
    """A removal from the merge queue that was not a merge."""

    id: str
    reason: str
    by: str = ""
    commit: str = ""
    """The queue's own commit, which has the checks that failed."""
    manual: bool = False


class MergeSnapshot(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All else that decides whether the head can be merged."""

    state: MergeState = "unknown"
    reason: str = ""
    """Why it is `blocked`, if the forge says. It is told where nothing else explains that."""
    rules: MergeRules = MergeRules()
    stances: tuple[ReviewStance, ...] | None = None
    """None if the forge cannot say. The cursor's reviews are then used."""
    review_required: bool = False
    """Whether the forge says that an approval is missing."""
    can_push: bool | None = None
    """Replaces `PullDetails.can_push`, where it is better known."""
    can_merge: bool | None = None
    """False if the token's user may not merge it, whatever its state."""
    queued: bool = False
    queue_exit: QueueExit | None = None
    """The latest one."""
    auto_merge: bool = False
    auto_merge_reason: str = ""
    """Why auto-merge was last switched off."""
