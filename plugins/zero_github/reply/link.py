"""Finds the comment that a link names, so that one with no event can be answered."""

import re

from zero_github.client.hosts import GitHubHosts
from zero_github.client.models import InlineComment, RestComment, RestReview
from zero_github.snapshots.comments import from_rest
from zero_github.targets.parse import parse
from zero_hub.api import Event, NotFound
from zero_hub.api.forges import ApiRefusal, EventRef, dump

_ANCHOR = re.compile(r"#(issuecomment-|pullrequestreview-|(?:discussion_)?r)(\d{1,18})\b", re.I)


async def find_event(link: str, hosts: GitHubHosts) -> tuple[str, Event] | None:
    """The event has no text, which may be a stranger's."""
    target, anchor = parse(link), _ANCHOR.search(link)
    if not (target and anchor and hosts.listed(target.host)):
        return None
    api, repo, number = (await hosts.get(target.host)).api, f"/repos/{target.repo}", anchor[2]
    missing = NotFound(
        f"{target.repo}#{target.number} has no comment {number}.", "Copy the comment's link again."
    )
    said: RestComment | RestReview
    try:
        match anchor[1].lower():
            case "issuecomment-":
                said = await api.get(f"{repo}/issues/comments/{number}", RestComment)
            case "pullrequestreview-":
                said = await api.get(f"{repo}/pulls/{target.number}/reviews/{number}", RestReview)
            case _:
                said = await api.get(f"{repo}/pulls/comments/{number}", InlineComment)
    except ApiRefusal as refusal:
        raise missing if refusal.status == 404 else refusal from None
    comment, home = from_rest(said), parse(said.html_url)
    if home is None or home.number != target.number:
        raise missing
    ref = dump(EventRef("words", comment.anchor, comment.root))
    event = Event(comment.anchor, "A comment", url=comment.url, ref=ref)
    return target.whole_item.topic, event
