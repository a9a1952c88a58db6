"""What a user may type for GitHub. This module imports nothing, as it sees every target."""

import re

QUALIFIERS = frozenset(
    """archived assignee author base closed commenter comments created draft has head in
    interactions involves is label language linked mentions merged milestone no org parent-issue
    project reactions reason repo review review-requested reviewed-by sort state status team
    team-review-requested type updated user user-review-requested""".split()
)
_SIGNS = r"/(?:pulls?|issues|tree|commits|search|labels)\b|[#!]\d|/\S*@|\s|\A\Z"


def may_claim(target: str) -> bool:
    text = target.lower()
    first_word = text.lstrip("<-(").partition(":")[0]
    return first_word in (*QUALIFIERS, "github") or re.search(_SIGNS, text) is not None
