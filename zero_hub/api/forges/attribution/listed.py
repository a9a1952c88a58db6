"""Whether a task made an item match a search, as by opening it with a label."""

import re

from zero_hub.api.forges.attribution.commands import recent_calls
from zero_hub.api.forges.attribution.dialect import ForgeDialect
from zero_hub.api.forges.cursor import EventRef
from zero_hub.api.tool_calls import Doings

_WRITING_TOOL = re.compile(r"(?:create|update)_(?:issue|pull_request|merge_request)|issue_write")


def made_it_match(ref: EventRef, doings: Doings, forge: ForgeDialect) -> bool | None:
    """None if the task was using the forge at that moment, in a way that does not show."""
    unsure = doings.unseen_at(ref.at)
    for call in recent_calls(ref, doings.calls):
        requests = list(forge.requests(call))
        writes = _WRITING_TOOL.search(call.name) or any(
            re.match(rf"{forge.item_command}(?:create|new|reopen|{forge.edit_verb})\b", each)
            for each in requests
        )
        if writes and not call.failed and forge.links_to(ref.id, call.output or ""):
            return True
        unsure |= bool(writes or requests) and call.covers(ref.at)
    return None if unsure else False
