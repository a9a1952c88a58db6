"""Whether one of a task's tool calls caused an event. Everything here is pure.

The agent and its person often share a login, so the author tells nothing. It takes a call that
posts, made at the right time, that names this very comment or commit.
"""

import contextlib
import itertools
import json
import re
import shlex
from collections.abc import Iterator, Sequence

from zero_github.cursor import Ref, digest, ref_of
from zero_github.text import legible, visible
from zero_hub.api import Event, ToolCall

_CLOCK_SKEW = 30
_LONGEST_CALL = 900
_COMMIT_WITHIN = 120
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
_COMMIT = re.compile(r"\bgit\b[^\n;|&]{0,300}\scommit\b")
_NOT_PUSHED = re.compile(r"rejected\]|^error: failed to push|^fatal: ", re.MULTILINE)
_GH = r"\bgh\s+(?:(?:-R|--repo)[ =]\S+\s+)?(?:pr|issue)\s+"
# The command for each move, and what it prints only if it was the one to make it.
_MOVES = {
    "ready": ("ready", 'pull request {} is marked as "ready for review"'),
    "draft": ("ready", 'pull request {} is converted to "draft"'),
    "close": ("close", "closed (?:pull request|issue) {} "),
    "reopen": ("reopen", "reopened (?:pull request|issue) {} "),
}


def made_by(event: Event, calls: Sequence[ToolCall]) -> bool:
    ref = ref_of(event)
    timely = [call for call in calls if -_CLOCK_SKEW <= ref.at - call.at <= _LONGEST_CALL]
    if ref.kind == "push":
        return _pushed(ref, calls, timely)
    if ref.kind == "standing":
        # An earlier call was the cause of an earlier change, which someone has undone since.
        later = [call for call in timely if call.at >= ref.since]
        return all(any(_moved(ref, move, call) for call in later) for move in ref.moves)
    if ref.kind == "thread":
        return any(
            re.search(r"\bresolveReviewThread\b", call.input) and ref.id in call.input
            for call in timely
            if not call.failed
        )
    return ref.kind == "words" and any(_posted(ref, call) for call in timely)


def _pushed(ref: Ref, calls: Sequence[ToolCall], timely: Sequence[ToolCall]) -> bool:
    pushes = [call for call in calls if _PUSH.search(call.input)]
    if any(ref.id.startswith(short) for call in pushes for short in _PUSHED.findall(_sent(call))):
        return True
    # A quiet push prints nothing, but the commit was made here before it.
    quiet = [
        push.at
        for push in pushes
        if push in timely and not push.failed and not _NOT_PUSHED.search(push.output or "")
    ]
    return bool(quiet) and any(_committed(ref, call) for call in calls if call.at <= max(quiet))


def _committed(ref: Ref, call: ToolCall) -> bool:
    if any(map(ref.id.startswith, _COMMITTED.findall(call.output or ""))):
        return True
    # A quiet commit prints nothing either. It is known by its subject, and by when it was made.
    during = -1 <= ref.since - call.at <= _COMMIT_WITHIN  # one clock, cut to whole seconds
    if not (ref.words and during and _COMMIT.search(call.input)):
        return False
    subjects = (legible(text).strip().partition("\n")[0] for text in _texts(call.input))
    return any(subject and digest(subject) == ref.words for subject in subjects)


def _moved(ref: Ref, move: str, call: ToolCall) -> bool:
    repo, _, number = ref.id.partition("#")
    verb, printed = _MOVES.get(move, ("edit", ""))
    # An older `gh` leaves the repository out. `edit` prints only the link.
    printed = printed.format(f"(?:{re.escape(repo)})?#{number}")
    printed = printed or rf"/{re.escape(repo)}/(?:pull|issues)/{number}(?![\w#])"
    if not re.search(printed, legible(call.output or ""), re.IGNORECASE):
        return False
    commands = [each for each in _REQUEST.findall(call.input) if re.match(_GH + verb, each)]
    if move in _MOVES:
        return bool(commands)
    # With several in one call, the link does not tell which options went with it.
    return len(commands) == 1 and not call.failed and move.lower() in _options(commands[0], ref)


def _options(command: str, ref: Ref) -> Iterator[str]:
    """Each long option with each of its values, in lower case."""
    with contextlib.suppress(ValueError):
        words = shlex.split(re.sub(r"(\s--[a-z-]+)=", r"\1 ", command.lower()))
        for option, values in itertools.pairwise(words):
            for value in values.split(","):
                yield f"{option} {ref.viewer if value == '@me' else value}"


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
