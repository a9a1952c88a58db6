"""The stand-in's data, and actions on it. `updated` changes only where GitHub's does."""

import hashlib
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

ACTIONS = "github-actions"


@dataclass
class GitHubState:
    now: Callable[[], float]
    host: str = "github.com"
    repos: list["FakeRepo"] = field(default_factory=list)
    ids: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1001))

    def sha(self) -> str:
        return hashlib.sha1(str(next(self.ids)).encode()).hexdigest()


@dataclass
class FakeRun:
    """A check run. Without a conclusion it is running."""

    id: int
    sha: str
    name: str
    suite: "FakeSuite"
    conclusion: str | None = None
    at: float = 0
    log: str = ""
    summary: str = ""
    status: str = "in_progress"
    """Until it has a conclusion."""
    annotations: Sequence[tuple[str, int, str]] = ()
    """Each has a path, a line and its message."""


@dataclass
class FakeSuite:
    id: int
    sha: str
    workflow: str
    app: str
    state: tuple[str, str | None] | None = None
    """Its run's status and conclusion, where those do not follow from its jobs."""
    in_rollup: bool = True


@dataclass
class FakeRules:
    """The protection of the base branch."""

    checks: Sequence[str] = ()
    approvals: int = 1
    resolved_threads: bool = False
    up_to_date: bool = False
    ruleset: bool = False
    """Whether it is a ruleset, and not classic protection."""


@dataclass
class FakeReview:
    id: int
    author: str | None
    body: str
    state: str = "PENDING"
    at: float | None = None
    commit: str = ""
    dismissal: tuple[str, str | None] | None = None
    """Who dismissed it, and why."""


@dataclass
class FakeComment:
    """An author of None is a deleted user. One on the diff has a review and a path."""

    id: int
    author: str | None
    body: str
    created: float
    updated: float
    review: FakeReview | None = None
    path: str = ""
    line: int = 0
    root: int | None = None
    resolved_by: str | None = None
    start: int | None = None
    side: str = "RIGHT"
    outdated: bool = False
    whole_file: bool = False
    code: str = ""
    """The text of its lines, where that matters."""


@dataclass
class FakeCommit:
    parent: str
    message: str
    authored: float
    committed: float


@dataclass
class FakeRepo:
    world: GitHubState = field(repr=False)
    id: int
    name: str
    private: bool = False
    members: set[str] = field(default_factory=lambda: {"alice", "bob"})
    private_members: set[str] = field(default_factory=set)
    """They may write, and their comments do not show it."""
    stars: int = 0
    """In every pull request's answer, so a change alters their ETags."""
    items: list["FakeIssue"] = field(default_factory=list)
    commits: dict[str, FakeCommit] = field(default_factory=dict)
    suites: list[FakeSuite] = field(default_factory=list)
    runs: list[FakeRun] = field(default_factory=list)
    rules: FakeRules = field(default_factory=FakeRules)

    def __post_init__(self) -> None:
        self.main = self.commit("", "Start")

    @property
    def pulls(self) -> list["FakePull"]:
        return [item for item in self.items if isinstance(item, FakePull)]

    def results(self, sha: str) -> dict[str, str | None]:
        """The conclusion of each check, by the name that a rule would give it."""
        return {run.name: run.conclusion for run in self.runs if run.sha == sha}

    def commit(self, parent: str, message: str) -> str:
        sha = self.world.sha()
        self.commits[sha] = FakeCommit(parent, message, now := self.world.now(), now)
        return sha

    def check(
        self,
        sha: str,
        name: str,
        conclusion: str | None = None,
        *,
        log: str = "",
        summary: str = "",
        workflow: str = "CI",
        app: str = ACTIONS,
        afresh: bool = False,
    ) -> FakeRun:
        """Start, end or rerun a check. `afresh` begins another run of its whole workflow."""
        ids = self.world.ids
        suites = [s for s in self.suites if (s.sha, s.workflow, s.app) == (sha, workflow, app)]
        if afresh or not suites:
            self.suites += (suites := [FakeSuite(next(ids), sha, workflow, app)])
        last = next((r for r in self.runs if (r.suite, r.name) == (suites[-1], name)), None)
        number = last.id if last and last.conclusion is None else next(ids)
        # No two attempts end in the same second, however quick a test is.
        ended = [r.at + 1 for r in self.runs if (r.sha, r.name) == (sha, name)]
        at = max([self.world.now(), *ended])
        run = FakeRun(number, sha, name, suites[-1], conclusion, at, log, summary)
        self.runs = [*(each for each in self.runs if each is not last), run]
        return run


@dataclass
class FakeIssue:
    repo: FakeRepo = field(repr=False)
    title: str
    author: str | None
    body: str = ""
    state: str = "open"
    labels: Sequence[str] = ()
    assignees: Sequence[str] = ()
    deleted: bool = False
    comments: list[FakeComment] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.id = next(self.repo.world.ids)
        self.number = len(self.repo.items) + 1
        self.created = self.updated = self.repo.world.now()
        self.repo.items.append(self)

    @property
    def url(self) -> str:
        kind = "pull" if isinstance(self, FakePull) else "issues"
        return f"https://{self.repo.world.host}/{self.repo.name}/{kind}/{self.number}"

    def link(self, to: FakeComment | FakeReview) -> str:
        if isinstance(to, FakeReview):
            return f"{self.url}#pullrequestreview-{to.id}"
        return f"{self.url}#{'discussion_r' if to.review else 'issuecomment-'}{to.id}"

    def change(self, **fields: object) -> None:
        """Set `title`, `body`, `state`, `labels`, `assignees`, `draft` or `base`."""
        vars(self).update(fields)
        # A second on, as GitHub's times are whole seconds and a test is quicker than a person.
        self.updated = max(self.repo.world.now(), self.updated + 1)

    def comment(self, author: str | None, body: str) -> FakeComment:
        now = self.repo.world.now()
        comment = FakeComment(next(self.repo.world.ids), author, body, now, now)
        self.comments.append(comment)
        self.change()
        return comment


@dataclass
class FakePull(FakeIssue):
    branch: str = "topic"
    base: str = "main"
    fork: bool = False
    draft: bool = False
    mergeable: bool | None = True
    merged_by: str | None = None
    merged_at: float | None = None
    merge_commit: str | None = None
    auto_merge: bool = False
    requested: Sequence[str] = ()
    maintainer_can_modify: bool = False
    additions: int = 42
    deletions: int = 7
    reviews: list[FakeReview] = field(default_factory=list)
    inline: list[FakeComment] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.head = self.repo.commit(self.repo.main, self.title)
        super().__post_init__()

    @property
    def stances(self) -> list[FakeReview]:
        """Each writer's latest review that has a verdict."""
        writers = self.repo.members | self.repo.private_members
        decided = (r for r in self.reviews if r.state not in ("PENDING", "COMMENTED"))
        return list({r.author: r for r in decided if r.author in writers}.values())

    @property
    def lacks_approval(self) -> bool:
        return sum(r.state == "APPROVED" for r in self.stances) < self.repo.rules.approvals

    @property
    def merge_state(self) -> str:
        rules, results = self.repo.rules, self.repo.results(self.head)
        green = {name for name, end in results.items() if end in ("success", "neutral", "skipped")}
        open_threads = any(not (each.root or each.resolved_by) for each in self.inline)
        start = self.head
        while start in self.repo.commits and start != self.repo.main:
            start = self.repo.commits[start].parent
        states = {
            "unknown": self.mergeable is None,
            "dirty": not self.mergeable,
            "behind": rules.up_to_date and start != self.repo.main,
            "blocked": self.lacks_approval
            or not green >= set(rules.checks)
            or (rules.resolved_threads and open_threads),
            "unstable": green != results.keys(),
        }
        return next((state for state, holds in states.items() if holds), "clean")

    def draft_review(
        self, author: str | None, body: str = "", comments: Sequence[tuple[str, int, str]] = ()
    ) -> FakeReview:
        """Each comment is a path, a line and its words."""
        world, now = self.repo.world, self.repo.world.now()
        self.reviews.append(review := FakeReview(next(world.ids), author, body, commit=self.head))
        self.inline += [
            FakeComment(next(world.ids), author, words, now, now, review, path, line)
            for path, line, words in comments
        ]
        return review

    def submit(self, review: FakeReview, state: str = "COMMENTED") -> FakeReview:
        review.at = self.repo.world.now()
        for comment in self.inline:
            if comment.review is review:
                comment.updated = review.at
        review.state = state
        self.change()
        return review

    def review(
        self,
        author: str | None,
        body: str = "",
        state: str = "COMMENTED",
        comments: Sequence[tuple[str, int, str]] = (),
    ) -> FakeReview:
        return self.submit(self.draft_review(author, body, comments), state)

    def comment_on(
        self, author: str | None, path: str, line: int, body: str, root: int | None = None
    ) -> FakeComment:
        review = self.draft_review(author, "", [(path, line, body)])
        comment = next(each for each in self.inline if each.review is review)
        comment.root = root
        self.submit(review)
        return comment

    def reply(self, author: str | None, to: FakeComment, body: str) -> FakeComment:
        return self.comment_on(author, to.path, to.line, body, to.root or to.id)

    def check(self, name: str, conclusion: str | None = None, *, log: str = "") -> FakeRun:
        """A job of the workflow "CI" on the head. `FakeRepo.check` can do more."""
        return self.repo.check(self.head, name, conclusion, log=log)

    def merge(self, by: str = "bob") -> None:
        message = f"{self.title} (#{self.number})"
        self.repo.main = self.merge_commit = self.repo.commit(self.repo.main, message)
        self.change(state="closed", merged_by=by, merged_at=self.repo.world.now(), mergeable=None)
