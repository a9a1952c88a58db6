"""Reads the shell commands that agents run."""

import re
import shlex
from collections.abc import Iterable

# Words with nothing that chains, redirects or substitutes. Globs only add arguments, so they pass.
_SIMPLE = re.compile(r"""(?:'[^'\n]*'|"[^"$`\\!\n]*"|[^'"$`\\!\n;&|<>(){}#])*+""")
LONGEST_WAIT_SECONDS = 3900
"""How long a tool call may wait for the person: a little past an ask's usual expiry."""
WAITS_FOR_ZERO = re.compile(
    r"(?:^|[;&|(`{\n]|\b(?:if|then|else|do|while|until)\s)[ \t!]*(?:\w+=\S*[ \t]+)?"
    r"zero[ \t]+(?:--json[ \t]+)?(?:ask|approve|run|wait|done|reply|spawn|follow)(?![\w-])"
)
"""Finds a call of `zero` that may wait for the person, and so outlast a shell tool's timeout.

JavaScript reads its pattern the same way.
"""


def simple_words(command: str) -> list[str] | None:
    """The words of one simple command, or None if it is anything more."""
    return (shlex.split(command) or None) if _SIMPLE.fullmatch(command) else None


def calls_zero(command: str, names: Iterable[str]) -> bool:
    """Whether a command does nothing but call one of those `zero` subcommands."""
    words = simple_words(command) or []
    prefixes = (["zero", *name.split()] for name in names)
    return any(words[: len(prefix)] == prefix for prefix in prefixes)
