"""OpenCode asks about the programs in a command, so `> file` or `cd . > file` would never ask.

Zero's plugin puts `MARK`, a program that does nothing, before a command that may write a file so.
"""

import re

MARK = ": zero-redirects; "
NO_FILE = re.compile(
    r"""'[^'\n]*'|"[^"$`\\\n]*"|>(?:&[12]|>? ?/dev/null)(?=[\s;&|)]|$)"""
    r"""|((?:["'`#\\]|\$'|<<)[\s\S]*)"""
)
"""Finds plain quoted text, and output that goes nowhere. JavaScript reads it the same way.

Its group is all that follows a backslash, a comment, a here-document or another kind of quote,
where there is no telling what is quoted.
"""


def may_write(command: str) -> bool:
    return ">" in NO_FILE.sub(r"\1", command)
