"""A post's body as an event."""

import msgspec

from zero_hub.api import Event, Item, one_line


def post_event(topic: str, key: str, text: str) -> Event:
    """Any text will do. A JSON object may give a `title`, a `url`, an `item` and `resolved`."""
    try:
        given = msgspec.json.decode(text, type=dict[str, object])
    except (msgspec.DecodeError, RecursionError):
        given = {}

    def field(name: str) -> str:
        value = given.get(name)
        return one_line(str(value), 500) if isinstance(value, str | int) else ""

    title, url, resolved = field("title"), field("url"), given.get("resolved") is True
    item = Item(f"{topic} {field('item')}", title or field("item"), url=url, matches=not resolved)
    return Event(
        key,
        title or f"A post came to {topic}",
        text,
        url=url,
        item=item if field("item") else None,
    )
