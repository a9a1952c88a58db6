"""Markdown from a forge, as a person would see it there."""

import re
from collections.abc import Callable

from zero_hub.api.text import plain

_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
)
# In code a comment shows, so it stays. One that opens a line and never closes hides all the rest.
_CODE_OR_COMMENT = re.compile(
    r"(?P<code>^ {0,3}(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+).*?(?:^ {0,3}(?P=fence)[`~]*+ *$|\Z)"
    r"|(?<![`\\])(?P<ticks>`++)[^`\n]++(?P=ticks)(?!`))"
    r"|<!--(?:-?>|.*?(?:-->|(?P<unclosed>\Z)))"
    r"|^ {0,3}\[[^\]\n]{1,40}\]: *(?:#|<>) +[(\"'][^\n]*",  # the `[//]: # (words)` idiom
    re.DOTALL | re.MULTILINE,
)
# Wider than the above, which must never take hidden text for code: this has lists' and quotes' too.
_CODE = re.compile(
    r"^[ \t>]*+(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+).*?(?:^[ \t>]*+(?P=fence)[`~]*+ *$|\Z)"
    r"|(?<![`\\])(?P<ticks>`++)[^`\n]++(?P=ticks)(?!`)",
    re.DOTALL | re.MULTILINE,
)
_INDENTED = re.compile(r"^(?: {4}|\t)[ \t]*+\S.*", re.MULTILINE)
_SUGGESTION = re.compile(r"^[ \t]*+(?:`{3,}+|~{3,}+) *suggestion\b", re.MULTILINE)


def printable(text: str) -> str:
    """Plain text, without the characters that take up no room."""
    return _INVISIBLE.sub("", plain(text))


def visible(markdown: str | None) -> str:
    """Leave out what a reader of the page would not see, and so could not have vetted."""
    return _CODE_OR_COMMENT.sub(_shown, printable(markdown or "")).strip()


def code_in(markdown: str) -> list[str]:
    """Its fenced blocks, code spans and indented lines, in which white space has a meaning."""
    marked = [found[0] for found in _CODE.finditer(markdown)]
    return marked + _INDENTED.findall(_CODE.sub("", markdown))


def outside_code(markdown: str, change: Callable[[str], str]) -> str:
    """Apply `change` to printable text, with its code hidden from it."""
    code: list[str] = []

    def hide(found: re.Match[str]) -> str:
        code.append(found[0])
        return f"\0{len(code) - 1}\0"

    return re.sub(
        r"\0(\d+)\0", lambda found: code[int(found[1])], change(_CODE.sub(hide, markdown))
    )


def fenced(code: str, language: str) -> str:
    """A code block, whose fence is longer than any inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def has_suggestion(markdown: str) -> bool:
    """Whether it proposes lines to take the place of those that it is about."""
    return bool(_SUGGESTION.search(markdown))


def _shown(found: re.Match[str]) -> str:
    if found["unclosed"] is None:
        return found["code"] or ""
    # In the middle of a plain sentence, one that never closes is only text.
    before = found.string[: found.start()]
    in_sentence = "<" not in before and re.search(r"[^\W\d]", before.rpartition("\n")[2])
    return "<!--" + found[0][4:].partition("<!--")[0] if in_sentence else ""
