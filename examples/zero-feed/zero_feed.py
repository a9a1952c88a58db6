"""Follows an RSS or Atom feed: `zero follow feed:https://example.com/atom.xml`."""

from io import BytesIO

import feedparser

from zero_hub.api import Batch, Context, Event, Source, Trouble, hookimpl


class Feed(Source):
    def claim(self, target: str) -> str | None:
        return target if target.startswith(("feed:http://", "feed:https://")) else None

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        feed = feedparser.parse(BytesIO((await ctx.get(topic.removeprefix("feed:"))).body))
        if not feed.get("version"):
            raise Trouble("That is not an RSS or Atom feed.", "Check the address.")
        posts = [(e.get("id"), e.get("title", ""), e.get("link", "")) for e in feed.entries[::-1]]
        return Batch([Event(key or url or title, title, url=url) for key, title, url in posts])


@hookimpl
def zero_sources() -> list[Source]:
    return [Feed()]
