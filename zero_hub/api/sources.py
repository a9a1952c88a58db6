"""Sources say what changed. The hub does the scheduling, storing, trust, batching and delivery."""

import math
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from zero_hub.api.commands import Caller
from zero_hub.api.context import Context, Settings
from zero_hub.api.errors import InvalidInput, ZeroError
from zero_hub.api.pulls import PullStatus
from zero_hub.api.tool_calls import Doings

NEVER = math.inf
"""An event with this `patience` wakes nobody. It is delivered with the next wake-up."""
ALL_CLEAR = -2
"""An event of this `priority` only says that all is well. A rule's task may sleep through it."""

S = TypeVar("S", bound=Settings)
Cause = Literal["", "human", "task", "outside"]


@dataclass(frozen=True, slots=True)
class Item:
    """The thing that an event is about, such as an issue that a search has just found.

    A rule starts one task for each item, ever, and later events about it go to that task. All of
    its text is quoted as data. The event's own `author` and `trusted` are those of whoever set it
    off, such as by adding the label: an event that is not trusted starts nothing by itself.
    """

    id: str
    """The same whenever this thing is reported, on any topic of the source. For what can happen
    anew, name the occasion too: a red branch has the commit at which it turned red."""
    title: str = ""
    """A line for lists and for the task's label."""
    text: str = ""
    """What the task needs to start, such as the issue's description."""
    url: str = ""
    """Where a person can see it."""
    topic: str = ""
    """The topic of this source that the task follows for news of it, if there is one."""
    cursor: str | None = None
    """A cursor from which `poll` of `topic` gives all that has happened since `text` was read.
    Without one, the task gets that topic's `open_events`, and what happens once it has started."""
    author: str = ""
    """Who wrote `title` and `text`, as the service names them."""
    trusted: bool = True
    """False if that author, or anyone who has edited the text, is not trusted. The task then has
    the rights of one in a stranger's code until the person agrees."""
    vouched: bool = False
    """For text that is not trusted: whether `title` and `text` are known to be as they stood when
    a trusted person set the event off. If not, they are held until the person releases them."""
    is_pull: bool = False
    """Whether `topic` is a pull request. The task then starts on its branch."""
    matches: bool = True
    """False if it has stopped matching, as when the label is removed, the issue is closed or the
    branch is green again. It leaves a rule's queue, and a task that is on it gets the event."""


@dataclass(frozen=True, slots=True)
class Event:
    """One change on a topic. All of its text is quoted as data when it reaches an agent."""

    key: str
    """An id that is the same whenever this change is reported. The hub drops repeated keys."""
    text: str
    """What happened, in a line."""
    body: str = ""
    """The details, such as a comment's text or a log's tail. A digest may shorten it."""
    author: str = ""
    """Who did it, as the service names them."""
    url: str = ""
    """Where a person can see it."""
    trusted: bool = True
    """False if the author is not trusted. The event is then held until the person releases it."""
    subject: str = ""
    """What it is about, like `checks/abc/lint`. It replaces undelivered events on that subject."""
    patience: float = 0
    """For how many seconds it may wait for something else to wake the task."""
    maybe_own: bool = False
    """Whether a following task could have caused it. If so, the hub calls `Source.made_by`."""
    ref: str = ""
    """For the source's own use in `reply` and `made_by`. Never shown."""
    shared: str = ""
    """Names a message that shows on several topics. A task that follows them gets its body once."""
    priority: int = 0
    """When a digest cannot hold everything, higher goes first. Plain talk is 0, noise is below."""
    keep_whole: bool = False
    """Whether a part of `body` would mislead, as of a suggested change. A digest never cuts it."""
    cause: Cause = ""
    """What set it off, for the loop limit. `human`: a person's own words, which start the count
    again. `task`: the follower, as with its own short timer, which counts. `outside`: never counts,
    as with a repeating schedule. If empty, it counts on a topic that is the follower's own or its
    work, or where it has just posted."""
    item: Item | None = None
    """What it is about, for rules. Without one, a rule starts a task for each event. A task that
    follows the topic gets only the event, so `trusted` must cover all of `text` and `body`: keep a
    stranger's title in the item."""


@dataclass(frozen=True, slots=True)
class Batch:
    """The result of one read. Its events and its cursor are stored together."""

    events: Sequence[Event] = ()
    """Oldest first."""
    cursor: str | None = None
    """The position that the next read starts from. None keeps the last cursor."""
    state: str | None = None
    """The topic's current state, shown to a new follower. It must hold no untrusted text."""
    names: Sequence[str] | None = None
    """How messages elsewhere name this topic, such as its links. `--mine` looks for these."""
    withdraw: Sequence[str] = ()
    """Subjects whose undelivered events are out of date. `a/b` covers `a/b/c` too."""
    wait: float | None = None
    """Seconds until the next read, in place of the source's `interval`."""
    done: bool = False
    """Nothing more will happen: every follow of the topic ends. Say so in an event."""
    gap: str = ""
    """What could not be read though the rest was, and the remedy. Followers are told once."""
    detail: str = ""
    """A few words for `zero following`, such as the quota left."""
    hurry: Sequence[str] = ()
    """Undelivered events under these subjects are delivered now, whatever their `patience`."""
    next_read: float | None = None
    """When to read next, on the hub's clock. Unlike `wait`, time spent asleep does not delay it."""
    aliases: Sequence[str] | None = None
    """Other names that a hint may use for this topic, such as its commit. None keeps the last."""
    open_events: Sequence[Event] = ()
    """What is still open, such as an unresolved thread. Give it in a read that has no cursor.

    A new follower gets these as events, and strangers' are held. Use the keys that the same
    changes have in `events`, and set `Source.lists_open_events`.
    """
    linger: float = 0
    """With `done`: for how many seconds the topic is still read for the tasks whose own it was.

    Their follows end, but a later event brings them back, even from the archive. The first
    deadline stands, unless a later batch is `done` with no `linger`, which ends the reading.
    """
    trust_scope: str | None = None
    """Where `zero answer --always` trusts an author, such as the repository. None keeps the last.

    The hub then takes that author's events as trusted on each topic with this scope. Give one
    only if nobody can take another's name as `Event.author`. Without one, there is no `--always`.
    """
    pull: PullStatus | None = None
    """How the topic stands, if it is a pull request. None keeps the last."""
    matching: Sequence[Event] = ()
    """For a topic that lists things: an event with an `item` for each that matches already, oldest
    first. Give it in a read that has no cursor. `zero rule add` shows these, and starts them only
    with `--backlog`. Raise `InvalidInput` if there are too many to list, or the search is refused.
    """


@dataclass(frozen=True, slots=True)
class OwnTopic:
    """Something that a task made, such as a pull request, and is to follow as its own."""

    topic: str
    cursor: str
    """A cursor from which `poll` gives all that has happened since the thing was made."""


@dataclass(frozen=True, slots=True)
class Posted:
    """A reply that a source made, with the keys of the `maybe_own` events that it will cause."""

    keys: Sequence[str]
    url: str = ""
    """Where a person can see the reply."""
    topics: Sequence[str] = ()
    """Other topics on which it will show under those keys, such as a thread's channel."""
    unfinished: ZeroError | None = None
    """The error, if only part of the reply was posted. The hub records `keys`, then raises it."""
    note: str = ""
    """A sentence for whoever replied, such as that there was no thread to resolve."""


@dataclass(frozen=True, slots=True)
class MergeResult:
    """What came of `Source.merge`."""

    state: Literal["merged", "queued", "refused"]
    method: str = ""
    """How it was merged, such as `squash`. Empty if it had been merged already."""
    reason: str = ""
    """Why it was refused, in a sentence. The forge's own words reach a task as quoted data."""
    author_can_mend: bool = False
    """Whether work on the branch would end the refusal, as with a conflict. The task is told."""


class Source(ABC):
    """Reads changes. Only `claim` and `poll` are needed; the rest is for sources that do more."""

    name: str = ""
    """The name that its topics are stored under, by default the plugin's. Never change it."""
    interval: float = 60
    """Seconds between reads of a topic."""
    timeout: float = 60
    """Seconds after which a read counts as failed."""
    concurrency: int = 4
    """How many topics are read at once."""
    example: str = ""
    """A sample target. It is shown in the error for a target that no source claims."""
    lists_open_events: bool = False
    """Whether it gives `Batch.open_events`. If so, a topic that is already followed is read once
    more with no cursor for each new follower, and only those events are taken from that read."""
    own_pattern: str = ""
    """A regular expression. `find_own` is asked only after a call whose name, input or output
    matches it, so that tasks which have nothing to do with this source never start it."""

    def settings(self, kind: type[S]) -> S:
        """The plugin's settings, for `claim` to know a self-hosted link. With no hub, defaults."""
        read = vars(self).get("_zero_settings")  # The hub puts it there.
        return read(kind) if read else kind()

    @abstractmethod
    def claim(self, target: str) -> str | None:
        """The topic for something a user typed, or None if it is not this source's.

        Every spelling of one thing must give one topic, and a topic must give itself.
        """

    @abstractmethod
    def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch | Awaitable[Batch]:
        """Read what changed since `cursor`. May be plain or `async`.

        The first read has no cursor and sets the starting point: its events are not delivered.
        Raise `Trouble` or `TryLater` on failure; the cursor then stays where it was.
        """

    async def resolve(self, target: str, caller: Caller, ctx: Context) -> str | None:
        """Like `claim`, for a source that must look something up or check the caller's rights.

        `target` is empty for `zero follow` with no argument.
        """
        return self.claim(target) if target else None

    async def prepare(self, cursors: Mapping[str, str | None], ctx: Context) -> None:
        """Ask about all the topics that are due in one request, before `poll` is called for each.

        The reads of a source that has this fall due together. Topics that were hinted at, or are
        being read for a new follower, are polled without it.
        """
        return

    async def listen(self, ctx: Context) -> None:
        """Receive pushes and turn them into `ctx.hint` calls.

        Runs while any topic is followed, or another plugin passes this one's hints on.
        """
        return

    async def reply(
        self, topic: str, event: Event, text: str, ctx: Context, *, resolve: bool = False
    ) -> Posted:
        """Answer an event where it came from, and with `resolve` mark its thread as settled."""
        raise InvalidInput(f"Events from {topic} cannot be replied to.")

    async def merge(self, topic: str, commit: str, ctx: Context) -> MergeResult:
        """Merge a pull request whose head is `commit`, or add it to the merge queue if it has one.

        Pin the commit in the forge's own call, so that a later push is never merged. Use a method
        that the repository allows, its default first. Never override a protection: the forge may
        let an admin's token through, so read its verdict afresh, and refuse if a rule is unmet.
        The hub calls again after a crash, so if `commit` is already merged or queued, say so and
        write nothing. Return a refusal, and raise `TryLater` if the forge is down or undecided.
        """
        raise InvalidInput(f"{topic} cannot be merged from Zero.", "Merge it on its own site.")

    async def made_by(self, event: Event, doings: Doings, ctx: Context) -> bool | None:
        """Return True if the task caused a `maybe_own` event, which then does not wake it.

        Return None if you cannot tell. The event is delivered, and counts towards the loop limit.
        """
        return False

    async def find_own(
        self, doings: Doings, known: Collection[str], ctx: Context
    ) -> Sequence[OwnTopic]:
        """Return what a task made in the last day, such as a pull request that it opened.

        Leave out the `known` topics. The task follows the rest as its own, and the hub asks again.
        With nothing new, raise `NothingYet` if something may yet appear, such as a pull request for
        a branch that the task pushed. Any other error that lasts is shown. It needs `own_pattern`.
        """
        return ()

    async def find_event(self, link: str, ctx: Context) -> tuple[str, Event] | None:
        """The topic and the event for a comment's link, so that `zero reply` can answer it.

        It is asked about links that `claim` takes and that no stored event has.
        """
        return None
