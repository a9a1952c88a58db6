"""Takes HTTP posts as events, for alerts from anything that has no source of its own."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from zero_hub.api import Batch, Context, Secret, Settings, Source, hookimpl
from zero_posts.settings import SECRET, PostSettings

if TYPE_CHECKING:
    from zero_posts.receiver import PostReceiver


class Posts(Source):
    example = "post:alerts"

    @cached_property
    def _receiver(self) -> "PostReceiver":
        from zero_posts.receiver import PostReceiver

        return PostReceiver()

    def claim(self, target: str) -> str | None:
        topic = target.strip().lower()
        return topic if re.fullmatch(r"post:[a-z0-9][a-z0-9_.-]{0,63}", topic) else None

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        return await self._receiver.poll(topic, cursor, ctx)

    async def listen(self, ctx: Context) -> None:
        await self._receiver.listen(ctx)


@hookimpl
def zero_sources() -> list[Source]:
    return [Posts()]


@hookimpl
def zero_settings() -> type[Settings]:
    return PostSettings


@hookimpl
def zero_secrets() -> list[Secret]:
    guide = "Make one up, such as with `openssl rand -hex 20`, and give each sender the same."
    return [Secret(SECRET, ["POSTS_SECRET"], guide)]
