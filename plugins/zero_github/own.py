"""Whether one of a task's tool calls caused an event. Everything here is pure.

The agent and its person often share a login, so the author tells nothing. It takes a call that
posts, made at the right time, that names this very comment or commit.
"""

import contextlib
import json
import re
import shlex
from collections.abc import Iterator, Sequence

from zero_github.cursor import Ref, digest, ref_of
from zero_github.text import visible
from zero_hub.api import Event, ToolCall

_CLOCK_SKEW = 30
_LONGEST_CALL = 900
_POSTS = re.compile(
    r"\bgh\s+(?:(?:-R|--repo)[ =]\S+\s+)?(?:pr|issue)\s+(?:comment|review|edit|close|reopen)\b"
    r"|\b(?:gh\s+api|curl)\b(?:[^\n;|&]|\\\n)*?\s"
    r"(?:(?:-X|--method|--request)[ =]?['\"]?(?:POST|PATCH)"
    r"|-[fFd]|--(?:raw-field|field|input|data|json))"
)
_POSTING_TOOL = re.compile(r"(?:add|create|submit|reply|update)\w*(?:comment|review)|review_write")
_ANCHOR = re.compile(r"#((?:issuecomment-|discussion_r|pullrequestreview-)\d+)")
_HEREDOC = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?[^\n]*\n(.*?)\n\s*\1\b", re.DOTALL)
_JSON_BODY = re.compile(r'"?(?:body|title)"?\s*:\s*("(?:[^"\\]|\\.)*")')
_PUSH = re.compile(r"\bgit\b[^\n;|&]*\spush\b")
_PUSHED = re.compile(r"[0-9a-f]{7,}\.{2,3}([0-9a-f]{7,})\s+\S+ -> ")
_COMMITTED = re.compile(r"^\[[^\]\n]* ([0-9a-f]{7,})\] ", re.MULTILINE)


def made_by(event: Event, calls: Sequence[ToolCall]) -> bool:
    ref = ref_of(event)
    timely = [call for call in calls if -_CLOCK_SKEW <= ref.at - call.at <= _LONGEST_CALL]
    if ref.kind == "push":
        return _pushed(ref.id, calls, timely)
    if ref.kind == "thread":
        return any(
            re.search(r"\bresolveReviewThread\b", call.input) and ref.id in call.input
            for call in timely
            if not call.failed
        )
    return ref.kind == "words" and any(_posted(ref, call) for call in timely)


def _pushed(sha: str, calls: Sequence[ToolCall], timely: Sequence[ToolCall]) -> bool:
    def shown(pattern: re.Pattern[str], among: Sequence[ToolCall]) -> bool:
        return any(sha.startswith(s) for call in among for s in pattern.findall(call.output or ""))

    # A fetch prints the same kind of line, for someone else's push, under "From".
    pushes = [call for call in calls if _PUSH.search(call.input)]
    sent = [
        part.partition("\nFrom ")[0]
        for call in pushes
        for part in re.split(r"(?m)^To ", call.output or "")[1:]
    ]
    if any(sha.startswith(short) for part in sent for short in _PUSHED.findall(part)):
        return True
    # A quiet push prints nothing, but the commit was made here.
    return any(call in timely and not call.failed for call in pushes) and shown(_COMMITTED, calls)


def _posted(ref: Ref, call: ToolCall) -> bool:
    posts = len(_POSTS.findall(call.input)) or len(_POSTING_TOOL.findall(call.name.lower()))
    if not posts:
        return False
    kind = ref.id.rstrip("0123456789")
    named = {a for a in _ANCHOR.findall(call.output or "") if kind and a.startswith(kind)}
    if named and ref.id not in named:
        return False
    # More links than posts means that the call also listed other people's comments.
    if named and len(named) <= posts and not re.search(r"(?:-X|--method)[ =]?GET\b", call.input):
        return True
    if call.failed or not ref.ours:
        return False
    return any(text.strip() and digest(visible(text)) == ref.words for text in _texts(call.input))


def _texts(command: str) -> Iterator[str]:
    """Each whole text that the command may have posted."""
    words = [body for _, body in _HEREDOC.findall(command)]
    with contextlib.suppress(ValueError):
        lexer = shlex.shlex(_HEREDOC.sub("", command), posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        words += list(lexer)
    for word in [command, *words]:
        yield word
        yield word.partition("=")[2]
        for quoted in _JSON_BODY.findall(word):
            with contextlib.suppress(ValueError):
                yield json.loads(quoted, strict=False)
