"""The line with which an agent ends a turn."""

import re

_LINE = re.compile(
    r"[`*_ \t]*\[zero: ?(done|waiting|working|blocked|asked)(?: +[\w<>-]+)? ?\][`*_. \t]*",
    re.IGNORECASE,
)


def split_ending(answer: str) -> tuple[str, str]:
    """Split an answer into its body and the word in its last `[zero: …]` line, if it has one."""
    body, _, last = answer.rstrip().rpartition("\n")
    match = _LINE.fullmatch(last) if len(last) < 200 else None
    return (body.rstrip(), match[1].lower()) if match else (answer.rstrip(), "")
