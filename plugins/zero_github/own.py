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
# To the end of the simple command, or to a quoted line break inside it.
_REQUEST = re.compile(r"(?<![\w.-])(?:gh|curl|wget)\s(?:\\\n|[^\n;|&])*")
_POSTS = re.compile(
    r"gh\s+(?:(?:-R|--repo)[ =]\S+\s+)?(?:pr|issue)\s+(?:comment|review|edit|close|reopen)\b"
    r"|gh\s+api\b.*\s(?:-[fF]|--(?:raw-field|field|input))"
    r"|curl\b.*\s(?:-[sSLf]*d|--data|--json)",
    re.DOTALL,
)
_READS = re.compile(r"\s(?:-X|--method|--request)[ =]?['\"]?GET\b|\s(?:-G|--get)\s")
_EDITS = re.compile(r"\bPATCH\b|--edit-last\b")
_POSTING_TOOL = re.compile(r"(?:add|create|submit|reply|update)\w*(?:comment|review)|review_write")
_ANCHOR = re.compile(r"#((?:issuecomment-|discussion_r|pullrequestreview-)\d+)")
_HEREDOC = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?[^\n]*\n(.*?)(?:\n\s*\1\b|\Z)", re.DOTALL)
_JSON_BODY = re.compile(r'"?(?:body|title)"?\s*:\s*("(?:[^"\\]|\\.)*")')
_PUSH = re.compile(r"\bgit\b[^\n;|&]{0,300}\spush\b")
_PUSHED = re.compile(r"\.\.([0-9a-f]{7,64})\s+\S+ -> ")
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
    pushes = [call for call in calls if _PUSH.search(call.input)]
    if any(sha.startswith(short) for call in pushes for short in _PUSHED.findall(_sent(call))):
        return True
    # A quiet push prints nothing, but the commit was made here.
    made = (short for call in calls for short in _COMMITTED.findall(call.output or ""))
    quiet = any(call in timely and not call.failed for call in pushes)
    return quiet and any(map(sha.startswith, made))


def _sent(push: ToolCall) -> str:
    """What a push printed. A fetch prints the same kind of line, for other people's commits."""
    if not re.search(r"\s(?:fetch|pull)\b", push.input):
        return push.output or ""
    parts = re.split(r"(?m)^To ", push.output or "")[1:]
    return "\n".join(part.partition("\nFrom ")[0] for part in parts)


def _posted(ref: Ref, call: ToolCall) -> bool:
    requests = _REQUEST.findall(call.input)
    posts = [
        bool(_POSTS.match(request))
        and not _READS.search(request)
        and ("graphql" not in request or "mutation" in call.input)
        for request in requests
    ]
    if _POSTING_TOOL.search(call.name.lower()):
        posts = [True]
    if not any(posts):
        return False
    kind = ref.id.rstrip("0123456789")
    printed = set(_ANCHOR.findall(call.output or "")) - set(_ANCHOR.findall(call.input))
    named = {anchor for anchor in printed if kind and anchor.startswith(kind)}
    if named and ref.id not in named:
        return False
    # A call that also reads may have printed anyone's link, and anyone may edit what it posted.
    if named and all(posts) and (not ref.edit or _EDITS.search(call.input)):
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
