"""Which lines of a log have a text or fit a pattern."""

import functools
import math
import re
import time
import unicodedata
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING

from zero_hub.api import InvalidInput, one_line, plain, shorten

if TYPE_CHECKING:
    import regex

LONGEST_TEXT = 1000
_LINE_SECONDS = 0.25
_BLOCK_SECONDS = 2.0
_MOST_COPIES = 100_000
_EXCERPT = 400
_PATTERN = re.compile(r"/(.+)/(i?)")
_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


class LogBlock:
    """Some of a log's bytes, as a person would see them."""

    def __init__(self, data: bytes) -> None:
        text = data.decode("utf-8-sig", "replace")
        if "\0" in text:  # what truncation leaves, if the writer keeps its offset
            text = text.replace("\0", "")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.text = _COLOUR.sub("", text) if "\x1b" in text else text

    @functools.cached_property
    def lines(self) -> list[str]:
        """Most blocks have none of the texts that are wanted, and so are never split."""
        return self.text.split("\n")

    @functools.cached_property
    def composed(self) -> "LogBlock":
        """With each accent joined to its letter. In names from a Mac's disk, they come apart."""
        text = _composed(self.text)
        return self if text == self.text else LogBlock(text.encode())


def check(typed: str) -> None:
    """Refuse what could never match, or could not be compiled."""
    if not typed or "\n" in typed or "\r" in typed or len(typed) > LONGEST_TEXT:
        raise InvalidInput(
            f"{one_line(typed, 40)!r} cannot be looked for.",
            f"Give one line of 1 to {LONGEST_TEXT:,} characters.",
        )
    _compiled(typed)


class LineMatcher:
    """Finds lines in blocks of text, and notes the patterns that take too long."""

    def __init__(self) -> None:
        self.skipped: set[str] = set()
        """Patterns that were cut short on a line."""
        self.abandoned: set[str] = set()
        """Patterns that used up the time for a whole block, and are no longer tried."""

    def find(self, block: LogBlock, wanted: Iterable[str]) -> list[int]:
        """The numbers of the block's lines that match any of `wanted`, in order."""
        found = [
            self._find(block if each.isascii() else block.composed, each)
            for each in wanted
            if each not in self.abandoned
        ]
        return found[0] if len(found) == 1 else sorted(set(chain(*found)))

    def _find(self, block: LogBlock, typed: str) -> list[int]:
        pattern = _compiled(typed)
        if pattern is None:
            text = _composed(typed)
            lines = block.lines if text in block.text else []
            return [number for number, line in enumerate(lines) if text in line]
        found, anchored = [], "$" in typed
        search = functools.partial(pattern.search, timeout=_LINE_SECONDS, concurrent=True)
        started, look_at = time.thread_time(), 0.0
        for number, line in enumerate(block.lines):
            try:
                # Nobody sees the spaces that pad a line, so `$` may match before them.
                padded = anchored and line[-1:].isspace()
                if line and (search(line) or (padded and search(line.rstrip()))):
                    found.append(number)
            except (TimeoutError, MemoryError):
                self.skipped.add(typed)
            # The processor's time is what counts, but only the wall's is cheap to read.
            if (now := time.monotonic()) > look_at:
                look_at = now + 0.05
                if time.thread_time() - started > _BLOCK_SECONDS:
                    self.abandoned.add(typed)
                    break
        return found


def excerpt(line: str, wanted: Iterable[str]) -> str:
    """A line, or of a long one the part where it matches."""
    start = 0
    if len(line) > _EXCERPT:
        at = min((at for each in wanted if (at := _position(line, each)) >= 0), default=0)
        start = 0 if at < _EXCERPT // 2 else at - _EXCERPT // 4
    return ("…" if start else "") + shorten(plain(line[start : start + 2 * _EXCERPT]), _EXCERPT)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _position(line: str, typed: str) -> int:
    pattern = _compiled(typed)
    if pattern is None:
        return _composed(line).find(_composed(typed))
    try:
        match = pattern.search(line, timeout=_LINE_SECONDS, concurrent=True)
    except (TimeoutError, MemoryError):
        return -1
    return match.start() if match else -1


@functools.lru_cache(256)
def _compiled(typed: str) -> "regex.Pattern[str] | None":
    """The pattern between slashes, or None for plain text."""
    parts = _PATTERN.fullmatch(typed)
    if parts is None:
        return None
    import regex

    try:
        if _copies(parts[1]) > _MOST_COPIES:
            raise ValueError("it repeats too much")
        return regex.compile(_composed(parts[1]), regex.IGNORECASE if parts[2] else 0)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        raise InvalidInput(
            f"{one_line(typed, 60)} is not a usable pattern: {error}.",
            "Fix it, or leave out the slashes to look for plain text.",
        ) from None


def _copies(pattern: str) -> int:
    """At most how often a part is copied: `regex` unrolls repeats, with no timeout on that."""
    of_groups = [int(count or 1) + 1 for count in re.findall(r"\)\s*(?:\{\s*(\d+)|\+)", pattern)]
    others = [int(count) for count in re.findall(r"(?<!\))\{\s*(\d+)", pattern)]
    return math.prod(of_groups) * max([1, *others])
