"""An issue or a pull request that a search found: who made it match, and what it said then."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

ActionKind = Literal["open", "reopen", "label", "assign", "review", "state", "mention", "comment"]
"""What someone can do to an item that brings it into a list."""
ANYONE = "*"
"""In a condition it stands for any value. In an action, for a team that may hold anyone."""
_CODE_OR_QUOTE = re.compile(r"(?s:```.*?```)|`[^`\n]*`|^ {0,3}>.*", re.MULTILINE)
_MENTION = re.compile(r"(?<![\w/@.-])@([a-z0-9](?:\.?[\w-])*+)(?!/)", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True, slots=True)
class ItemAction:
    """Something that a person did to an item, and that is still in force."""

    key: str
    """Its id. A mention has the key of its comment's own event."""
    kind: ActionKind
    actor: str
    at: float
    value: str = ""
    """The label, the state, or the login that was assigned, asked or mentioned."""
    bot: bool = False
    words: str = ""
    """The comment that holds a mention."""
    url: str = ""
    root: int = 0
    """The first comment of its thread on the diff."""


@dataclass(frozen=True, slots=True)
class SearchCondition:
    """A part of a search that someone's action fulfils, such as `label:bug,crash`."""

    kind: ActionKind
    values: tuple[str, ...]
    """Any of these will do."""
    required: bool = True
    """False if the search can match without it, as with `OR`."""

    def is_met_by(self, action: ItemAction) -> bool:
        """Whether the action is of this kind, and names one of the values."""
        wanted = {value.casefold() for value in self.values}
        named = ANYONE in (*wanted, action.value) or action.value.casefold() in wanted
        return action.kind == self.kind and named


@dataclass(frozen=True, slots=True)
class TextVersion:
    """A title or a description, from the time `since`. None if the forge cannot show it."""

    since: float
    text: str | None


@dataclass(frozen=True, slots=True)
class ListedItem:
    """What the forge says of an item that is new to a search."""

    id: str
    """It outlasts a rename or a transfer."""
    name: str
    """Such as `acme/app#12`."""
    topic: str
    url: str
    title: str
    body: str
    opening: ItemAction
    actions: Sequence[ItemAction] = ()
    titles: Sequence[TextVersion] = ()
    """Each that it has had, oldest first. Leave it empty if the forge does not keep them."""
    bodies: Sequence[TextVersion] = ()
    is_pull: bool = False

    def trigger(self, conditions: Sequence[SearchCondition]) -> ItemAction:
        """The last action that helped it to match. With none, it has matched since its opening."""
        helped = [a for a in self.actions if any(each.is_met_by(a) for each in conditions)]
        reopened = [action for action in self.actions if action.kind == "reopen"]
        return max(reversed([self.opening, *helped, *reopened]), key=lambda action: action.at)

    def text_at(self, moment: float) -> tuple[str, str] | None:
        """The title and the description as they stood then, if the forge can show both."""
        title, body = _version_at(self.titles, moment), _version_at(self.bodies, moment)
        return None if title is None or body is None else (title, body)


def mentioned_in(text: str) -> list[str]:
    """The logins that a text mentions outside code and quotes, in lower case."""
    return list(dict.fromkeys(_MENTION.findall(_CODE_OR_QUOTE.sub("", text).lower())))


def _version_at(versions: Sequence[TextVersion], moment: float) -> str | None:
    """Times are whole seconds, so an edit in the second of the action counts as after it."""
    return next((each.text for each in reversed(versions) if each.since < moment), None)
