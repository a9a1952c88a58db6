"""Text from GitHub, as a person would see it there. Everything here is pure."""

import re

from zero_hub.api import shorten
from zero_hub.api.forges import printable as printable
from zero_hub.api.forges import visible as visible

_TIMESTAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ?", re.MULTILINE)
_LIKELY_CAUSE = re.compile(r"\b(FAIL(ED)?|\w*Error|error|panic(ked)?|fatal)\b")
_ERROR = "##[error]"
_LOG_LINES = 40
_LOG_CHARACTERS = 2500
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


def log_excerpt(log: str) -> str:
    """The end of the step that failed in an Actions log, without times, colours and markers."""
    lines = _TIMESTAMP.sub("", printable(log)).rstrip().split("\n")
    errors = [n for n, line in enumerate(lines) if line.startswith(_ERROR)]
    if errors:
        steps = [n for n, line in enumerate(lines) if line.startswith("##[group]Run ")]
        start = max((n for n in steps if n < errors[0]), default=0)
        following = min((n for n in steps if n > errors[0]), default=len(lines))
        lines = lines[start : max(n for n in errors if n < following) + 1]
    lines = [
        shorten(line.replace(_ERROR, "Error: ").removeprefix("##[group]").rstrip(), 300)
        for line in lines
        if line.strip() and line != "##[endgroup]"
    ]
    kept = lines[-_LOG_LINES:]
    while sum(map(len, kept)) + len(kept) > _LOG_CHARACTERS:
        del kept[0]
    # A crowded digest keeps only the start of a body, so the likeliest cause goes there.
    causes = [line for line in lines if _LIKELY_CAUSE.search(line) and "exit code" not in line]
    lead = [line for line in causes[-2:] if line not in kept[:5]]
    return "\n".join([*lead, "…", *kept] if lead else kept)


def is_reply_to(text: str, anchor: int, author: str, original: str) -> bool:
    """Whether a comment on an issue links another, quotes it or mentions its author."""
    mention = rf"|(?<![\w/])@{re.escape(author)}(?![\w-])" if author else ""
    if re.search(rf"issuecomment-{anchor}(?!\d){mention}", text, re.I):
        return True
    said = " ".join(original.split())
    quotes = (" ".join(line.split()) for line in re.findall(r"^ {0,3}>(?! *>)(.*)", text, re.M))
    return any(quote and quote in said and (len(quote) >= 10 or quote == said) for quote in quotes)
