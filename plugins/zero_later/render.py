"""Formats the text of `zero later list` and `zero later view`."""

from collections.abc import Sequence

from zero_hub.api import columns, format_duration, one_line
from zero_later.model import ItemVersion, LaterItem


def item_list(items: Sequence[LaterItem], now: float) -> str:
    groups = {
        "Saved": [item for item in items if item.state == "open" and not item.suggested],
        "Suggested by agents": [item for item in items if item.state == "open" and item.suggested],
        "Done": [item for item in items if item.state == "done"],
    }
    return "\n\n".join(
        f"{title}\n{columns(_row(item, now) for item in group)}"
        for title, group in groups.items()
        if group
    )


def item_details(item: LaterItem, version: ItemVersion, now: float) -> str:
    content = version.content
    facts = [item.state, f"saved {_ago(item.created_at, now)} by {_author_name(item.by)}"]
    if item.expires_at:
        facts.append(f"a suggestion that goes in {format_duration(item.expires_at - now)}")
    if item.versions > 1:
        facts.append(
            f"version {version.number} of {item.versions}, "
            f"{_ago(version.at, now)} by {_author_name(version.by)}"
        )
    head = [
        f"{item.id}  {content.note}",
        "; ".join(facts),
        *(f"Link: {link}" for link in content.links),
        *(f"Attachment: {each.path} ({each.size:,} bytes)" for each in content.attachments),
    ]
    return "\n".join([*head, "", content.text]).rstrip()


def _row(item: LaterItem, now: float) -> tuple[str, ...]:
    expires = item.expires_at
    when = f"goes in {format_duration(expires - now)}" if expires else _ago(item.created_at, now)
    return f"  {item.id}", when, one_line(_author_name(item.by), 30), item.note


def _ago(at: float, now: float) -> str:
    return f"{format_duration(now - at)} ago"


def _author_name(name: str) -> str:
    return name or "the person"
