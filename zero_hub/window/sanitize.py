"""Makes text harmless to a terminal, and hides none of it."""

import re
import unicodedata
from typing import Any

_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def sanitize(text: str) -> str:
    """Control characters become their pictures (␛), and direction overrides become �."""
    return _ACTIVE.sub(_picture, text.replace("\r\n", "\n"))


def sanitize_json(value: Any) -> Any:
    """The same for every string in a JSON value."""
    if isinstance(value, str):
        return value if value.isprintable() else sanitize(value)
    if isinstance(value, dict):
        return {sanitize_json(key): sanitize_json(each) for key, each in value.items()}
    return list(map(sanitize_json, value)) if isinstance(value, list) else value


def show_invisible(code: str) -> str:
    """Characters that take no room, and so can hide an instruction, become ⟨U+200B⟩."""
    if code.isascii():
        return code
    return "".join(f"⟨U+{ord(each):04X}⟩" if _is_unseen(each) else each for each in code)


def _is_unseen(character: str) -> bool:
    """Format characters, tags and variation selectors can all carry a hidden message."""
    return unicodedata.category(character) == "Cf" or "\U000e0000" <= character <= "\U000e0fff"


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"
