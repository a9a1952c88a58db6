"""The stand-in's data and actions that only tests need."""

from dataclasses import dataclass, field

from zero_github.standin.state import (
    ACTIONS,
    FakeComment,
    FakeIssue,
    FakePull,
    FakeRepo,
    FakeReview,
    FakeSuite,
)


@dataclass
class FakeStatus:
    id: int
    sha: str
    context: str
    state: str
    description: str
    at: float
    url: str = ""


@dataclass
class FullRepo(FakeRepo):
    old_names: list[str] = field(default_factory=list)
    statuses: list[FakeStatus] = field(default_factory=list)
    methods: tuple[str, ...] = ("merge", "squash", "rebase")
    """The merge methods that its settings allow, the default first."""
    ruleset_methods: tuple[str, ...] | None = None
    linear: bool = False
    merge_queue: bool = False
    admins: set[str] = field(default_factory=set)
    """Their merges get past the rules."""

    def results(self, sha):
        return super().results(sha) | {s.context: s.state for s in self.statuses if s.sha == sha}

    def push(self, message: str = "Other work") -> str:
        self.main = self.commit(self.main, message)
        return self.main

    def jobless_run(self, sha: str, workflow: str, status: str, conclusion=None) -> FakeSuite:
        """A run that is queued, awaits approval or could not start. The rollup omits it."""
        suite = FakeSuite(next(self.world.ids), sha, workflow, ACTIONS, (status, conclusion))
        self.suites.append(suite)
        return suite

    def rename(self, name: str) -> None:
        self.old_names.append(self.name)
        self.name = name

    def status(self, sha: str, context: str, state: str, description: str = "") -> None:
        new = FakeStatus(next(self.world.ids), sha, context, state, description, self.world.now())
        self.statuses = [*(s for s in self.statuses if (s.sha, s.context) != (sha, context)), new]


class FullIssue(FakeIssue):
    editor: str | None = None
    """Who last edited the description."""

    def delete(self, comment: FakeComment) -> None:
        held = self.inline if isinstance(self, FakePull) and comment.review else self.comments
        held.remove(comment)
        self.change()

    def edit(self, what: FakeComment | FakeReview, body: str) -> None:
        """An edit of a review or an inline comment leaves no other trace."""
        what.body = body
        if isinstance(what, FakeComment):
            what.updated = self.repo.world.now()
            if not what.review:
                self.change()


@dataclass
class FullPull(FakePull, FullIssue):
    reactions: list[tuple[int, str, str, float]] = field(default_factory=list)
    """Each has an id, a login, its content and its time."""

    merge_method: str | None = None
    queue_commit: str | None = None
    removals: list[tuple[str, str]] = field(default_factory=list)
    """From the merge queue, each with its reason and the queue's commit."""
    auto_merge_reason: str | None = None
    closer: tuple[str, str | None] | None = None
    """Who closed it, and the commit that did."""

    def enqueue(self) -> str:
        """Gives the commit that the queue runs the checks on."""
        self.auto_merge, self.queue_commit = False, self.repo.commit(self.repo.main, self.title)
        return self.queue_commit

    def dequeue(self, reason: str) -> None:
        self.removals.append((reason, self.queue_commit))
        self.queue_commit = None

    def land(self, by: str) -> str:
        """As a bot does that pushes the work itself."""
        sha = self.repo.push(f"{self.title}\n\nCloses #{self.number}")
        self.change(state="closed", closer=(by, sha))
        return sha

    def react(self, login: str, content: str = "+1") -> None:
        """A reaction does not move `updated`."""
        self.reactions.append((next(self.repo.world.ids), login, content, self.repo.world.now()))

    def dismiss(self, review: FakeReview, by: str = "alice", why: str | None = None) -> None:
        review.state, review.dismissal = "DISMISSED", (by, why)
        self.change()

    def push(self, message: str = "Change it", *, force: bool = False) -> str:
        self.change(head=self.repo.commit(self.repo.main if force else self.head, message))
        return self.head

    def status(self, context: str, state: str, description: str = "") -> None:
        self.repo.status(self.head, context, state, description)
