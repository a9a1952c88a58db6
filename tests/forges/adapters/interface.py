"""What the contract suite needs of a forge: one repository, and what people do in it.

Its default branch is `main`, and a merge needs one approval. Each method returns once the forge
shows what it did. A comment is known by its link.
"""

from abc import ABC, abstractmethod

PERSON, COLLEAGUE, STRANGER = "alice", "bob", "mallory"
"""The hub has the person's token. The colleague can push too, and the stranger cannot."""


class ForgeAdapter(ABC):
    """It is made with pytest's `request`, for its fixtures and finalizers."""

    name: str
    """Of the plugin, its settings and its secrets."""
    host: str
    token: str
    env: dict
    settings: dict
    """With `env`, they give a hub the token and point it here."""
    requests: list
    """What the hub has asked, each with `method`, `path` and `headers`."""
    label_target: str
    """For what is open and has the label `agent`."""
    mention_target: str
    branch_target: str
    can_resolve = True
    """Whether its API can resolve a thread."""
    has_hunks = True
    """Whether a comment on the diff comes with the lines that it is about."""

    @abstractmethod
    def attach(self, hub):
        """Called once the hub runs. A stand-in takes its clock."""

    @abstractmethod
    def clone(self, hub):
        """Make the hub's folder a checkout in which git, with the hub's variables, can push."""

    @abstractmethod
    def issue(self, title="It breaks", author=PERSON, body=""):
        """Gives an `IssueAdapter`."""

    @abstractmethod
    def pull(self, title="Add a thing", author=PERSON, body="", branch=None):
        """Gives a `PullAdapter` that adds 20 lines as `cache.py`. A stranger's is from a fork.

        With `branch`, it is from one that was pushed from the clone, and git can fetch its head.
        """

    @abstractmethod
    def push_to_main(self, passed, log=""):
        """A commit on which the job `tests` ends so."""

    @abstractmethod
    def answer_once(self, status, headers):
        """Answer the hub's next request with this."""

    @abstractmethod
    def just_before_merge(self, action):
        """Do this as the hub's call to merge comes in."""

    @abstractmethod
    def open_command(self, pull):
        """The command with which an agent would have opened it, and what that prints."""


class IssueAdapter(ABC):
    url: str
    number: int
    topic: str
    spellings: list
    """Other ways in which people paste or type it."""

    @abstractmethod
    def comment(self, by, text):
        """Gives its link."""

    @abstractmethod
    def edit(self, link, text): ...

    @abstractmethod
    def delete(self, link): ...

    @abstractmethod
    def comments(self):
        """The author and text of each comment that is not on the diff."""

    @abstractmethod
    def label(self):
        """The colleague adds `agent`."""

    @abstractmethod
    def unlabel(self): ...

    @abstractmethod
    def close(self): ...


class PullAdapter(IssueAdapter):
    head: str
    merged: bool

    @abstractmethod
    def approve(self, by=COLLEAGUE): ...

    @abstractmethod
    def request_changes(self, text):
        """By the colleague."""

    @abstractmethod
    def comment_on_line(self, by, line, text):
        """In `cache.py`. It joins the thread on that line, if there is one. Gives its link."""

    @abstractmethod
    def thread(self, line):
        """The author and text of each comment on that line."""

    @abstractmethod
    def resolve(self, line):
        """By the colleague."""

    @abstractmethod
    def is_resolved(self, line): ...

    @abstractmethod
    def push(self, message="Change it"): ...

    @abstractmethod
    def finish_job(self, passed, log=""):
        """End the head's only check: the job `tests` of the forge's own CI, which printed `log`."""

    @abstractmethod
    def conflict(self):
        """Move `main` so that it conflicts."""

    def wait_until_mergeable(self):
        """A real forge looks for conflicts some time after a push. A stand-in knows at once."""

    @abstractmethod
    def merge(self):
        """By the colleague, once it is approved."""

    @abstractmethod
    def comment_command(self, text, link):
        """The command with which an agent would have posted that, and what it prints."""

    @abstractmethod
    def comment_with_webhook(self, text, url, secret):
        """The colleague comments, and the forge tells `url` of it."""
