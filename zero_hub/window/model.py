"""What the hub reports, as far as the window uses it."""

import msgspec


class Shown(msgspec.Struct, frozen=True, rename="camel"):
    pass


class Issue(Shown, frozen=True):
    ticket: str
    state: str
    text: str = ""


class Task(Shown, frozen=True):
    id: str
    label: str
    state: str = "replied"
    detail: str = ""
    lead: str | None = None
    provider: str = ""
    profile: str = ""
    model: str | None = None
    permission: str = ""
    folder: str = ""
    where: str = ""
    ticket: str = ""
    note: str = ""
    issues: tuple[Issue, ...] = ()
    attrs: dict[str, str] = {}
    asks: tuple[str, ...] = ()
    queued: int = 0
    archived: bool = False
    cost: float | None = None
    created: float = 0

    @property
    def why(self) -> str:
        """The reason for its state, or its note, without the id that scripts are given."""
        return self.detail.removeprefix(f"{self.asks[0]}: ") if self.asks else self.detail


class Part(Shown, frozen=True):
    question: str
    options: tuple[str, ...] = ()
    multiple: bool = False


class Ask(Shown, frozen=True):
    id: str
    kind: str
    question: str
    title: str = ""
    body: str = ""
    code: str = ""
    folder: str | None = None
    options: tuple[str, ...] = ()
    wordy: tuple[str, ...] = ()
    """The options that open a box for the person's own words."""
    parts: tuple[Part, ...] = ()
    always: str = ""
    verbs: tuple[str, ...] = ()
    """What yes and no are called, on a card that asks for a go-ahead."""
    task: str | None = None
    agent: str = ""
    ticket: str = ""
    missed: bool = False
    created: float = 0
    expires: float | None = None

    @property
    def from_hub(self) -> bool:
        return self.kind in ("held", "breaker")

    @property
    def from_outside(self) -> bool:
        return not (self.task or self.from_hub)


class Follow(Shown, frozen=True):
    task: str
    topic: str
    source: str
    mine: bool = False
    about: tuple[str, ...] = ()
    last_read: float | None = None
    next_read: float | None = None
    detail: str = ""
    trouble: str = ""
    stopped: bool = False


class Preferences(Shown, frozen=True):
    theme: str = "auto"
    keys: dict[str, str] = {}


class Call(Shown, frozen=True):
    name: str
    input: str = ""
    output: str | None = None
    failed: bool = False


class Table(Shown, frozen=True):
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class Message(Shown, frozen=True):
    """One that is queued, or that caused a wake-up."""

    id: str
    kind: str
    topic: str = ""
    title: str = ""
    text: str = ""
    draft: bool = False


class Entry(Shown, frozen=True):
    id: int
    kind: str
    text: str
    at: float = 0
    ending: str = ""
    call: Call | None = None
    table: Table | None = None
    causes: tuple[Message, ...] = ()
    more: bool = False
    """Whether it had more causes than these."""


class Page(Shown, frozen=True):
    """A piece of a conversation. With `more`, entries come before it that were not sent."""

    entries: tuple[Entry, ...] = ()
    more: bool = False
    ended: tuple[Entry, ...] = ()
    draft: str = ""
    queue: tuple[Message, ...] | None = None
    """None if it has not changed."""


class Folder(Shown, frozen=True):
    path: str
    folders: tuple[str, ...]
    files: tuple[str, ...]


class Profile(Shown, frozen=True):
    name: str
    description: str = ""
