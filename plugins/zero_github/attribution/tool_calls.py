"""Finds the commands that call GitHub. Everything here is pure."""

import re

from zero_hub.api import ToolCall

GH = r"gh\s+(?:(?:-R|--repo)[ =]\S+\s+)?(?:pr|issue)\s+"
"""A pattern for all of a `gh pr` or `gh issue` command before its verb."""
# To the end of the simple command, or to a quoted line break inside it.
_REQUEST = re.compile(r"(?<![\w.-])(?:gh|curl|wget)\s(?:\\\n|[^\n;|&])*")


def requests(call: ToolCall) -> list[str]:
    """Its commands that may call GitHub."""
    return _REQUEST.findall(call.input)
