"""What the hub reports, as far as the window uses it."""

import re

import msgspec

from zero_hub.board.pull_view import PullView
from zero_hub.board.row_text import Group


class HubData(msgspec.Struct, frozen=True, rename="camel"):
    pass


class IssueData(HubData, frozen=True):
    ticket: str
    state: str
    text: str = ""


class TaskData(HubData, frozen=True):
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
    issues: tuple[IssueData, ...] = ()
    attrs: dict[str, str] = {}
    asks: tuple[str, ...] = ()
    queued: int = 0
    cost_estimated: bool = False
    archived: bool = False
    cost: float | None = None
    created: float = 0
    ended_at: float | None = None
    group: Group = Group.IDLE
    reason: str = ""
    pull: PullView | None = None
    unread: bool = False

    @property
    def why(self) -> str:
        """The reason for its group, without the ask's id that scripts are given."""
        return re.sub(r"^a_\w{8}: ", "", self.reason)


class QuestionData(HubData, frozen=True):
    question: str
    options: tuple[str, ...] = ()
    multiple: bool = False


class AskData(HubData, frozen=True):
    id: str
    kind: str
    question: str
    title: str = ""
    body: str = ""
    code: str = ""
    folder: str | None = None
    options: tuple[str, ...] = ()
    wordy: tuple[str, ...] = ()
    """The options that open a text box for the answer."""
    parts: tuple[QuestionData, ...] = ()
    always: str = ""
    verbs: tuple[str, ...] = ()
    """What yes and no are called, on a card that asks for a go-ahead."""
    words_meaning: str = ""
    """What an answer in words does on such a card. Empty if it takes none."""
    from_hub: bool = False
    task: str | None = None
    agent: str = ""
    ticket: str = ""
    missed: bool = False
    created: float = 0
    expires: float | None = None

    @property
    def from_outside(self) -> bool:
        return not (self.task or self.from_hub)


class FollowData(HubData, frozen=True):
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
    pull: PullView | None = None


class CostData(HubData, frozen=True):
    cost: float = 0
    estimated: bool = False
    cap: float | None = None


class Preferences(HubData, frozen=True):
    theme: str = "auto"
    keys: dict[str, str] = {}


class ToolCallData(HubData, frozen=True):
    name: str
    input: str = ""
    output: str | None = None
    failed: bool = False


class TableData(HubData, frozen=True):
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class MessageData(HubData, frozen=True):
    """A message that is queued, or that caused a wake-up."""

    id: str
    kind: str
    topic: str = ""
    title: str = ""
    text: str = ""
    draft: bool = False


class EntryData(HubData, frozen=True):
    id: int
    kind: str
    text: str
    at: float = 0
    ending: str = ""
    call: ToolCallData | None = None
    table: TableData | None = None
    causes: tuple[MessageData, ...] = ()
    more: bool = False
    """Whether `causes` was cut short."""


class ConversationChunk(HubData, frozen=True):
    """A piece of a conversation. With `more`, entries come before it that were not sent."""

    entries: tuple[EntryData, ...] = ()
    more: bool = False
    ended: tuple[EntryData, ...] = ()
    draft: str = ""
    queue: tuple[MessageData, ...] | None = None
    """None if it has not changed."""


class FolderData(HubData, frozen=True):
    path: str
    folders: tuple[str, ...]
    files: tuple[str, ...]


class ProfileData(HubData, frozen=True):
    name: str
    description: str = ""


class SpawnDefaults(HubData, frozen=True):
    """What a folder's workspace has set for new tasks."""

    worktree: str | None = None
    base: str | None = None
    provider: str | None = None
    model: str | None = None
    permissions: str | None = None
    budget: float | str | None = None


class SpawnChoices(HubData, frozen=True):
    providers: tuple[str, ...]
    profiles: tuple[ProfileData, ...]
    permissions: tuple[str, ...] = ()
    checkout: str = ""
    """The top of the git checkout that the folder is in, if it is in one with a commit."""
    defaults: SpawnDefaults = SpawnDefaults()


class ActionData(HubData, frozen=True):
    name: str
    hint: str
    keys: str
    help: str
    confirm: str


class PageData(HubData, frozen=True):
    """A plugin's page."""

    name: str
    keys: str
    actions: tuple[ActionData, ...]
    empty: tuple[str, str]
    examples: tuple[tuple[str, str], ...]


class RowData(HubData, frozen=True):
    id: str
    title: str
    section: str
    icon: str
    color: str
    created: float | None
    expires: float | None
    task: str | None


class DetailData(HubData, frozen=True):
    facts: tuple[tuple[str, str], ...] = ()
    text: str = ""
