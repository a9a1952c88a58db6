"""The authors whom the person has trusted, from a card of held text."""

from dataclasses import replace

import msgspec

from zero_hub.api import Event
from zero_hub.follows.model import Topic
from zero_hub.store.database import Store
from zero_hub.store.records import Records


class TrustedAuthor(msgspec.Struct, frozen=True):
    author: str
    scope: str
    """Where they are trusted, such as a repository, as the source names it."""
    since: float


class TrustedAuthors(Records[TrustedAuthor]):
    def __init__(self, store: Store) -> None:
        super().__init__(store, "trusted_authors", TrustedAuthor)

    def covers(self, author: str, scope: str) -> bool:
        return _key(author, scope) in self

    def vetted(self, topic: Topic, event: Event) -> Event:
        """The event, marked as trusted if the person has trusted its author there."""
        if not event.trusted and self.covers(event.author, topic.trust_scope):
            return replace(event, trusted=True)
        return event

    def save(self, trusted: TrustedAuthor) -> None:
        self.put(_key(trusted.author, trusted.scope), trusted)

    def drop(self, trusted: TrustedAuthor) -> None:
        self.remove(_key(trusted.author, trusted.scope))


def _key(author: str, scope: str) -> str:
    return f"{scope}\n{author}"
