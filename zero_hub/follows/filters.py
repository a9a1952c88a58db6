"""`--about` and `--mine`."""

import re
from collections.abc import Callable, Iterable

from zero_hub.api import Event


def matcher(phrases: Iterable[str]) -> Callable[[Event], bool]:
    """Tests whether an event has one of the phrases as whole words, in any letter case."""
    patterns = [_whole(phrase.casefold()) for phrase in phrases if phrase.strip()]
    if not patterns:
        return lambda event: False
    search = re.compile("|".join(patterns)).search
    return lambda event: bool(search((event.body or event.text).casefold()))


def _whole(phrase: str) -> str:
    words = phrase.split()
    before = r"(?<!\w)" if re.match(r"\w", words[0]) else ""
    after = r"(?!\w)" if re.search(r"\w$", words[-1]) else ""
    return before + r"\s+".join(map(re.escape, words)) + after
