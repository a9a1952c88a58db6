"""The authors whom the person has trusted, from a card of held text."""

import msgspec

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

    def save(self, trusted: TrustedAuthor) -> None:
        self.put(_key(trusted.author, trusted.scope), trusted)

    def drop(self, trusted: TrustedAuthor) -> None:
        self.remove(_key(trusted.author, trusted.scope))


def _key(author: str, scope: str) -> str:
    return f"{scope}\n{author}"
