"""Checks the text that a caller gives, and makes a label of it."""

from zero_hub import limits
from zero_hub.api import InvalidInput, one_line

UNNAMED = "New task"


def check_text(text: str, limit: int = limits.MESSAGE_CHARACTERS, what: str = "message") -> str:
    if not text.strip():
        raise InvalidInput(f"The {what} is empty.", "Give some text.")
    if len(text) > limit:
        raise InvalidInput(
            f"The {what} has {len(text):,} characters, and the limit is {limit:,}.", "Shorten it."
        )
    return text


def check_line(text: str, limit: int, what: str) -> str:
    return one_line(check_text(text, limit, what), limit)


def label_from(text: str) -> str:
    return one_line(text.strip()[:500].partition("\n")[0], 50)
