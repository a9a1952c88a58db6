"""Text from GitHub, as a person would see it there. Everything here is pure."""

import re

from zero_hub.api import shorten
from zero_hub.api.forges import printable as printable
from zero_hub.api.forges import visible as visible

_HUNK_LINES = 6


def hunk_end(hunk: str) -> str:
    """A diff hunk ends at the line that the comment is on."""
    return "\n".join(shorten(line, 200) for line in printable(hunk).split("\n")[-_HUNK_LINES:])


def file_and_line(path: str, line: int | None, *, foreign: bool, start: int | None = None) -> str:
    """A stranger names their own files, so a name that could be a sentence is left out."""
    if foreign and not re.fullmatch(r"[\w./-]{1,100}", path, re.ASCII):
        path = "a file"
    span = f"{start}-{line}" if start and start != line else line
    return shorten(printable(path), 150) + (f":{span}" if line else "")


def is_reply_to(text: str, anchor: int, author: str, original: str) -> bool:
    """Whether a comment on an issue links another, quotes it or mentions its author."""
    mention = rf"|(?<![\w/])@{re.escape(author)}(?![\w-])" if author else ""
    if re.search(rf"issuecomment-{anchor}(?!\d){mention}", text, re.I):
        return True
    said = " ".join(original.split())
    quotes = (" ".join(line.split()) for line in re.findall(r"^ {0,3}>(?! *>)(.*)", text, re.M))
    return any(quote and quote in said and (len(quote) >= 10 or quote == said) for quote in quotes)
