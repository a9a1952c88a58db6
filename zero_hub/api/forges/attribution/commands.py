"""Reads the commands in tool calls."""

import contextlib
import json
import re
import shlex
from collections.abc import Iterator, Sequence

from zero_hub.api.forges.cursor import EventRef
from zero_hub.api.tool_calls import ToolCall

_CLOCK_SKEW = 30
_LONGEST_CALL = 900
_HEREDOC = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?[^\n]*\n(.*?)(?:\n\s*\1\b|\Z)", re.DOTALL)
_JSON_BODY = re.compile(r'"?(?:body|title)"?\s*:\s*("(?:[^"\\]|\\.)*")')


def recent_calls(ref: EventRef, calls: Sequence[ToolCall]) -> list[ToolCall]:
    """The calls that began at a time when they can have caused the event."""
    return [call for call in calls if -_CLOCK_SKEW <= ref.at - call.at <= _LONGEST_CALL]


def command_words(command: str) -> list[str]:
    """Split a command, with `--name=value` as two words. Empty if a quote is not closed."""
    with contextlib.suppress(ValueError):
        return shlex.split(re.sub(r"(\s--[a-z-]+)=", r"\1 ", command.replace("\\\n", " ")))
    return []


def texts_sent(call: ToolCall) -> Iterator[str]:
    """Each whole text that a call may have posted or committed."""
    found = [body for _, body in _HEREDOC.findall(call.input)]
    with contextlib.suppress(ValueError):
        lexer = shlex.shlex(_HEREDOC.sub("", call.input), posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        found += list(lexer)
    for word in [call.input, *found]:
        yield word
        yield word.partition("=")[2]
        for quoted in _JSON_BODY.findall(word):
            with contextlib.suppress(ValueError):
                yield json.loads(quoted, strict=False)
