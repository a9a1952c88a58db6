"""Turns the results of a search into events with items.

A search's index may lag by hours, so the cursor keeps the ids that were seen, and no time.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from msgspec import Struct

from zero_hub.api.errors import InvalidInput
from zero_hub.api.forges.comments import AuthorTrust
from zero_hub.api.forges.cursor import EventRef, digest, dump
from zero_hub.api.forges.lists.items import (
    ANYONE,
    ActionKind,
    ItemAction,
    ListedItem,
    SearchCondition,
)
from zero_hub.api.forges.targets.lists import SearchTarget
from zero_hub.api.sources import Batch, Event, Item
from zero_hub.api.text import one_line
from zero_hub.plurals import counted

MOST_MATCHES = 1000
"""A search with more results is refused, so stop paging past it."""
_ACTIONS: dict[str, ActionKind] = {
    "label": "label",
    "assignee": "assign",
    "review-requested": "review",
    "user-review-requested": "review",
    "team-review-requested": "review",
    "mentions": "mention",
}
_DID = {
    "open": "opened {name}",
    "reopen": "reopened {name}",
    "label": "added the label {value} to {name}",
    "assign": "assigned {name} to {value}",
    "review": "asked {value} to review {name}",
    "state": "moved {name} to {value}",
    "mention": "mentioned {value} on {name}",
    "comment": "commented on {name}",
}


class SeenMatch(Struct, array_like=True):
    name: str
    topic: str
    url: str
    stamp: str
    mentions: list[str] = []
    missed: bool = False
    """Whether the last read lacked it."""


class SearchCursor(Struct, omit_defaults=True):
    """What a search has found so far. A plugin may add fields in a subclass."""

    started: float
    """When it was first read. An older mention is no news."""
    matches: dict[str, SeenMatch] = {}
    serial: int = 0
    """Goes into keys, so that an item which matches again is news again."""


def check_match_count(count: int) -> None:
    """Raise `InvalidInput` if a search matches more than can be kept track of."""
    if count > MOST_MATCHES:
        raise InvalidInput(
            f"The search matches more than {MOST_MATCHES:,} items, which is too many to follow.",
            "Narrow it, such as with a label.",
        )


def search_conditions(target: SearchTarget, viewer: str) -> list[SearchCondition]:
    """The parts of a search that someone's action fulfils. `viewer` is the login for `@me`."""
    comments = [SearchCondition("comment", (ANYONE,))] if target.looks_at_comments else []
    return comments + [
        SearchCondition(
            kind,
            tuple(viewer if value == "@me" else value.removeprefix("@") for value in any_of),
            not target.has_operators,
        )
        for qualifier, kind in _ACTIONS.items()
        for any_of in target.values(qualifier)
    ]


@dataclass
class SearchResults:
    """One read of a search. It moves `cursor`, so store that only if the whole read works."""

    cursor: SearchCursor
    conditions: Sequence[SearchCondition]
    stamps: Mapping[str, str]
    """For each result's id, oldest first, a text that changes with a new comment."""
    trust: Callable[[ListedItem, ItemAction], Awaitable[AuthorTrust]]
    """Says whether an action's actor is trusted."""

    def to_read(self) -> list[str]:
        """The ids whose `ListedItem` is needed."""
        known, mentions = self.cursor.matches, any(c.kind == "mention" for c in self.conditions)
        return [
            id
            for id, stamp in self.stamps.items()
            if id not in known or (mentions and known[id].stamp != stamp)
        ]

    async def arrivals(self, items: Sequence[ListedItem], *, first: bool) -> list[Event]:
        """Events for new items and new mentions. In a `first` read they are `Batch.matching`."""
        cursor, found = self.cursor, list[tuple[ItemAction, ListedItem, str]]()
        for item in items:
            before = cursor.matches.get(item.id)
            mentions = [
                action
                for action in item.actions
                if action.kind == "mention" and any(c.is_met_by(action) for c in self.conditions)
            ]
            fresh = [
                action
                for action in mentions
                if not first
                and (action.key not in before.mentions if before else action.at >= cursor.started)
            ]
            found += [(action, item, action.key) for action in fresh]
            # The forge also counts a mention that is quoted, which asks nothing of anyone.
            asked = mentions or not any(c.kind == "mention" and c.required for c in self.conditions)
            if asked and not before and (trigger := item.trigger(self.conditions)) not in fresh:
                cursor.serial += 1
                found.append((trigger, item, f"{item.id}/{trigger.key}/{cursor.serial}"))
            keys, stamp = [action.key for action in mentions], self.stamps[item.id]
            if not (first or (before and before.stamp == f"?{stamp}")):
                stamp = f"?{stamp}"  # The comments may lag behind the list, so they are read twice.
            cursor.matches[item.id] = SeenMatch(item.name, item.topic, item.url, stamp, keys)
        found.sort(key=lambda each: each[0].at)
        return [await self._event(*each) for each in found]

    def departures(self, *, certain: bool) -> list[Event]:
        """Events for what has stopped matching. Call it only if the results are whole.

        An index or a shifting page may drop an item for a moment. Unless the list is `certain`,
        an item has to be missing twice.
        """
        events = []
        for id, seen in list(self.cursor.matches.items()):
            if id not in self.stamps and (certain or seen.missed):
                del self.cursor.matches[id]
                self.cursor.serial += 1
                item = Item(id, seen.name, url=seen.url, topic=seen.topic, matches=False)
                key, text = f"{id}/gone/{self.cursor.serial}", f"{seen.name} no longer matches"
                events.append(Event(key, text, url=seen.url, cause="outside", item=item))
            seen.missed = id not in self.stamps
        return events

    def batch(self, target: SearchTarget, events: list[Event], gap: str, *, first: bool) -> Batch:
        """The result of a read, given its arrivals and departures."""
        repo = f"{target.host}/{target.repo}" if target.repo else None
        return Batch(
            [] if first else events,
            dump(self.cursor),
            f"{counted(len(self.cursor.matches), 'item')} matching.",
            gap=gap,
            aliases=[repo] if repo else None,
            matching=events if first else (),
            trust_scope=repo,
        )

    async def _event(self, action: ItemAction, listed: ListedItem, key: str) -> Event:
        actor, author = await self.trust(listed, action), await self.trust(listed, listed.opening)
        # A bot that labels whatever comes in has vouched for nothing.
        vouches = actor.trusted and not author.trusted and not action.bot
        then = listed.text_at(action.at) if vouches else None
        title, body = then or (listed.title, listed.body)
        value = "a team" if action.value == ANYONE else action.value
        text = f"{action.actor} {_DID[action.kind].format(name=listed.name, value=value)}"
        words = [action.words]
        if author.trusted:
            text += f": {one_line(title, 120)}"
        elif not actor.trusted:  # It is held, and the person should see all that they release.
            words += [title, body]
        ref = EventRef("listed", listed.name, at=action.at, ours=actor.ours)
        if action.words:
            said = digest(action.words)
            ref = EventRef("words", action.key, action.root, action.at, said, ours=actor.ours)
        return Event(
            key,
            text,
            "\n\n".join(filter(None, words)),
            action.actor,
            action.url or listed.url,
            trusted=actor.trusted,
            maybe_own=actor.ours,
            ref=dump(ref),
            shared=action.url if action.words else "",
            cause="" if action.bot or actor.ours else "human",
            item=Item(
                listed.id,
                title,
                body,
                listed.url,
                listed.topic,
                author=listed.opening.actor,
                trusted=author.trusted,
                vouched=then is not None,
                is_pull=listed.is_pull,
            ),
        )
