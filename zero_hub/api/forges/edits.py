"""What an edit changed in a text."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from zero_hub.api.forges.bots import BAD_NEWS
from zero_hub.api.forges.markup import code_in, fenced

_CONTEXT_WORDS = 6
_MOST_COMPARED = 2000  # the time that a comparison takes grows with the square of this
_ADDRESSED = re.compile(
    r"^[^\w\n]*+(?:confirmed as |marked as )?(?:addressed|resolved|fixed|done)"
    r"(?: (?:in|by|with)(?: commits?)?(?:(?:[ `.,]|to|and)++(?:[0-9a-f]{7,40}|@[\w-]+))++)?"
    r"[^\w\n?]*+$",
    re.IGNORECASE | re.MULTILINE,
)
_STAMP = re.compile(
    r"https?://[^\s()<>]+|\b(?!\d+\b)[0-9a-f]{7,40}\b|\b\d{4}-\d\d-\d\d(?:T[\d:.]+)?"
    r"|(?<![\w:])\d?\d:\d\d(?::\d\d)?(?: ?[ap]m)?"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \d\d?, \d{4}",
    re.IGNORECASE,
)

_Change = tuple[int, int, int, int]
"""A span of the old text, and the span of the new one that took its place."""


def describe_edit(old: str, new: str) -> str:
    """The changed words in context, or lines if code changed. Empty if most of it is new."""
    words, new_words = old.split(), new.split()
    changes = _changes(words, new_words)
    changed = sum(
        max(end - start, new_end - new_start) for start, end, new_start, new_end in changes
    )
    if changed > max(len(words), len(new_words)) / 2:
        return ""
    if changes and not _code_changed(old, new):
        return "\n".join(_word_diff(words, new_words, changes))
    return fenced("\n".join(_line_diff(old.split("\n"), new.split("\n"))), "diff")


def marks_addressed(old: str, new: str) -> bool:
    """Whether an edit only says that a finding was dealt with, or strikes it through."""

    def rest(text: str) -> list[str]:
        return _ADDRESSED.sub("", text).replace("~~", "").split()

    more = len(_ADDRESSED.findall(new)) >= len(_ADDRESSED.findall(old))
    marked = bool(_ADDRESSED.search(new)) or (new.startswith("~~") and new.endswith("~~"))
    return marked and more and rest(old) == rest(new) and not _code_changed(old, new)


def only_restamps(old: str, new: str) -> bool:
    """Whether an edit changes only commits, links and times, in a text that tells of no fault."""
    rest = _STAMP.sub("", new)
    return rest.split() == _STAMP.sub("", old).split() and not BAD_NEWS.search(rest)


def _code_changed(old: str, new: str) -> bool:
    """Words show a change in a code span well, but for one of white space alone."""

    def blocks(text: str) -> list[str]:
        return [code for code in code_in(text) if len(code.split()) > 1 or code[0] != "`"]

    return blocks(old) != blocks(new)


def _changes(old: list[str], new: list[str]) -> list[_Change]:
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(before) + len(after) > 2 * _MOST_COMPARED:
        return [(head, len(old) - tail, head, len(new) - tail)]
    return [
        (head + start, head + end, head + new_start, head + new_end)
        for tag, start, end, new_start, new_end in SequenceMatcher(
            None, before, after
        ).get_opcodes()
        if tag != "equal"
    ]


def _word_diff(old: list[str], new: list[str], changes: list[_Change]) -> Iterator[str]:
    """In the form of `git diff --word-diff`, with a line for each run of nearby changes."""
    line: list[str] = []
    for n, (start, end, new_start, new_end) in enumerate(changes):
        if not line:
            line += ["…"] if new_start > _CONTEXT_WORDS else []
            line += new[max(new_start - _CONTEXT_WORDS, 0) : new_start]
        gone, added = " ".join(old[start:end]), " ".join(new[new_start:new_end])
        line.append((gone and f"[-{gone}-]") + (added and f"{{+{added}+}}"))
        last = n == len(changes) - 1
        between = new[new_end : None if last else changes[n + 1][2]]
        if not last and len(between) <= 2 * _CONTEXT_WORDS:
            line += between
            continue
        line += between[:_CONTEXT_WORDS] + (["…"] if len(between) > _CONTEXT_WORDS else [])
        yield " ".join(line)
        line = []


def _line_diff(old: list[str], new: list[str]) -> Iterator[str]:
    for n, (start, end, new_start, new_end) in enumerate(_changes(old, new)):
        yield from ["@@"] if n else []
        yield from (f"-{line}" for line in old[start:end])
        yield from (f"+{line}" for line in new[new_start:new_end])
