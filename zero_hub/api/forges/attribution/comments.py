"""Whether a task posted a comment or a review. Everything here is pure."""

import re

from zero_hub.api.forges.attribution.commands import recent_calls, texts_sent
from zero_hub.api.forges.attribution.dialect import ForgeDialect
from zero_hub.api.forges.cursor import EventRef, digest
from zero_hub.api.forges.markup import visible
from zero_hub.api.tool_calls import Doings, ToolCall

_CURL_POSTS = r"curl\b.*\s(?:-[sSLf]*d|--data|--json)"
_READS = re.compile(r"\s(?:-X|--method|--request)[ =]?['\"]?GET\b|\s(?:-G|--get)\s")


def posted(ref: EventRef, doings: Doings, forge: ForgeDialect) -> bool | None:
    if any(_by_call(ref, call, forge) for call in recent_calls(ref, doings.calls)):
        return True
    turns = [turn for turn in doings.blind_turns if ref.ours and turn.covers(ref.at)]
    # The link on a line of its own is what `gh pr comment` prints.
    alone = re.compile(rf"^https?://\S+{forge.anchor}$", re.MULTILINE)
    if not ref.edit and any(ref.id in alone.findall(turn.output or "") for turn in turns):
        return True
    return None if turns else False


def _by_call(ref: EventRef, call: ToolCall, forge: ForgeDialect) -> bool:
    posts = [
        bool(re.match(f"{forge.posts}|{_CURL_POSTS}", request, re.DOTALL))
        and not _READS.search(request)
        and ("graphql" not in request or "mutation" in call.input)
        for request in forge.requests(call)
    ]
    if re.search(forge.posting_tool, call.name.lower()):
        posts = [True]
    if not any(posts):
        return False
    kind = ref.id.rstrip("0123456789")
    printed = set(re.findall(forge.anchor, call.output or ""))
    printed -= set(re.findall(forge.anchor, call.input))
    named = {anchor for anchor in printed if kind and anchor.startswith(kind)}
    if named and ref.id not in named:
        # A review's link may have the same form as those of its comments, which it does not print.
        if not (ref.root and "review" in f"{call.name} {call.input}"):
            return False
        named = set()
    # A call that also reads may have printed anyone's link, and anyone may edit what it posted.
    if named and all(posts) and (not ref.edit or re.search(forge.edits, call.input)):
        return True
    if call.failed or not ref.ours:
        return False
    return any(text.strip() and digest(visible(text)) == ref.words for text in texts_sent(call))
