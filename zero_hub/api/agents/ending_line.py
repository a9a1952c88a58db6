"""The line with which an agent ends a turn."""

import re

_LINE = re.compile(
    r"[`*_ \t]*\[zero: ?(done|waiting|working|blocked|asked)(?: +[\w<>-]+)? ?\][`*_. \t]*",
    re.IGNORECASE,
)


def split_ending(answer: str) -> tuple[str, str]:
    """The answer without its ending line, and that line's word. A quoted line is not one."""
    body, _, last = answer.rstrip().rpartition("\n")
    match = _LINE.fullmatch(last) if len(last) < 200 else None
    return (body.rstrip(), match[1].lower()) if match else (answer.rstrip(), "")
