"""`--about` and `--mine`."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from zero_hub import limits
from zero_hub.api import Event, InvalidInput
from zero_hub.mailbox.text_checks import check_text

# Thai, Japanese and Chinese put no spaces between words, so a word may end at any of their letters.
_LETTER = r"[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"


def parse_phrases(typed: list[str] | None) -> tuple[str, ...]:
    """The phrases of `--about`, which commas divide."""
    phrases = tuple(p.strip() for each in typed or () for p in each.split(",") if p.strip())
    if typed and not phrases:
        raise InvalidInput("--about has no words.")
    if len(phrases) > limits.PHRASES:
        raise InvalidInput(f"--about takes {limits.PHRASES} phrases at most.", "Give fewer.")
    for phrase in phrases:
        check_text(phrase, limits.LABEL_CHARACTERS, "phrase")
    return phrases


def matcher(phrases: Iterable[str]) -> Callable[[Event], bool]:
    """Tests whether an event has one of the phrases as whole words, in any letter case."""
    patterns = [_whole(_folded(phrase)) for phrase in phrases if phrase.strip()]
    if not patterns:
        return lambda event: False
    search = re.compile("|".join(patterns)).search
    return lambda event: any(search(_folded(text)) for text in _texts(event))


def _texts(event: Event) -> list[str]:
    item = event.item
    return [event.body or event.text, *([item.title, item.text] if item else [])]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())


def _whole(phrase: str) -> str:
    """An underscore joins words, as in `deploy_id`, except as the mark of `_emphasis_`."""
    words = phrase.split()
    before = rf"(?<!{_LETTER})_{{0,2}}" if re.match(_LETTER, words[0]) else ""
    after = rf"_{{0,2}}(?!{_LETTER})" if re.match(_LETTER, words[-1][-1]) else ""
    return before + r"\s+".join(map(re.escape, words)) + after
