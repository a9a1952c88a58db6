"""Whether a task posted a comment or a review. Everything here is pure."""

import re

from zero_github.attribution.tool_calls import GH, requests
from zero_hub.api import Doings, ToolCall
from zero_hub.api.forges import EventRef, digest, recent_calls, texts_sent, visible

_POSTS = re.compile(
    rf"{GH}(?:comment|review|edit|close|reopen)\b"
    r"|gh\s+api\b.*\s(?:-[fF]|--(?:raw-field|field|input))"
    r"|curl\b.*\s(?:-[sSLf]*d|--data|--json)",
    re.DOTALL,
)
_READS = re.compile(r"\s(?:-X|--method|--request)[ =]?['\"]?GET\b|\s(?:-G|--get)\s")
_EDITS = re.compile(r"\bPATCH\b|--edit-last\b")
_POSTING_TOOL = re.compile(r"(?:add|create|submit|reply|update)\w*(?:comment|review)|review_write")
_ANCHOR = r"#((?:issuecomment-|discussion_r|pullrequestreview-)\d+)"
_LINK_ALONE = re.compile(rf"^https?://\S+{_ANCHOR}$", re.MULTILINE)


def posted(ref: EventRef, doings: Doings) -> bool | None:
    if any(_by_call(ref, call) for call in recent_calls(ref, doings.calls)):
        return True
    turns = [turn for turn in doings.blind_turns if ref.ours and turn.covers(ref.at)]
    # The link on a line of its own is what `gh pr comment` prints.
    if not ref.edit and any(ref.id in _LINK_ALONE.findall(turn.output or "") for turn in turns):
        return True
    return None if turns else False


def _by_call(ref: EventRef, call: ToolCall) -> bool:
    posts = [
        bool(_POSTS.match(request))
        and not _READS.search(request)
        and ("graphql" not in request or "mutation" in call.input)
        for request in requests(call)
    ]
    if _POSTING_TOOL.search(call.name.lower()):
        posts = [True]
    if not any(posts):
        return False
    kind = ref.id.rstrip("0123456789")
    printed = set(re.findall(_ANCHOR, call.output or "")) - set(re.findall(_ANCHOR, call.input))
    named = {anchor for anchor in printed if kind and anchor.startswith(kind)}
    if named and ref.id not in named:
        return False
    # A call that also reads may have printed anyone's link, and anyone may edit what it posted.
    if named and all(posts) and (not ref.edit or _EDITS.search(call.input)):
        return True
    if call.failed or not ref.ours:
        return False
    return any(text.strip() and digest(visible(text)) == ref.words for text in texts_sent(call))
