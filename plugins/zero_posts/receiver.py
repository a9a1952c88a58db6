"""Stores each post before it is acknowledged, and keeps it until the hub has stored its event."""

import asyncio
import hashlib
import uuid
from contextlib import AsyncExitStack
from functools import partial

from zero_hub.api import (
    Batch,
    Context,
    Trouble,
    WebhookRefusal,
    WebhookRequest,
    ZeroError,
    serve_webhook,
)
from zero_posts.events import post_event
from zero_posts.settings import SECRET, PostSettings

LARGEST_POST = 256 << 10
_IN_A_READ = 100
_MIGRATIONS = [
    """CREATE TABLE posts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        topic TEXT NOT NULL,
        key TEXT NOT NULL,
        body TEXT NOT NULL
    );"""
]


class PostReceiver:
    def __init__(self) -> None:
        self._listener = AsyncExitStack()
        self._bound: PostSettings | None = None
        self._binding = asyncio.Lock()
        self._followed = False

    async def listen(self, ctx: Context) -> None:
        """Each read opens the port if need be, so that a failure shows as the topic's trouble."""
        self._followed = True
        try:
            for follow in await ctx.follows():
                ctx.hint(follow.topic)
            await asyncio.Event().wait()
        finally:
            self._followed, self._bound = False, None
            await self._listener.aclose()

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        db, settings = ctx.database(_MIGRATIONS), ctx.settings(PostSettings)
        after = int(cursor or db.execute("SELECT coalesce(max(id), 0) FROM posts").fetchone()[0])
        if cursor:
            with db:  # The hub has stored this cursor, and so the events before it.
                db.execute("DELETE FROM posts WHERE topic = ? AND id <= ?", (topic, after))
        rows = db.execute(
            "SELECT id, key, body FROM posts WHERE topic = ? AND id > ? ORDER BY id LIMIT ?",
            (topic, after, _IN_A_READ),
        ).fetchall()
        if not rows:  # What was acknowledged is delivered, even if no more can be taken.
            await self._bind(settings, ctx)
        host = f"[{settings.address}]" if ":" in settings.address else settings.address
        url = f"http://{host}:{settings.port}/{topic.removeprefix('post:')}"
        return Batch(
            [post_event(topic, key, body) for _, key, body in rows],
            str(rows[-1][0] if rows else after),
            f"Posts to {url} arrive here.",
            wait=0 if rows else None,
            detail=url,
        )

    async def _bind(self, settings: PostSettings, ctx: Context) -> None:
        async with self._binding:
            if settings != self._bound:
                self._bound = None
                await self._listener.aclose()
            if settings.port is None:
                raise Trouble("The hub takes no posts.", "Set `posts.port` in config.yaml.")
            if not ctx.secret(SECRET):
                raise Trouble("There is no secret for posts.", f"Run `zero auth {SECRET}`.")
            if self._bound:
                return
            where = settings.address, settings.port, settings.hosts
            try:
                server = serve_webhook(partial(_take, ctx), *where, LARGEST_POST)
                await self._listener.enter_async_context(server)
            except ZeroError as error:
                raise Trouble(error.message, "Change `posts.port` in config.yaml.") from None
            self._bound = settings
            if not self._followed:  # A first read only tries the port, as no follow may come of it.
                self._bound = None
                await self._listener.aclose()


async def _take(ctx: Context, request: WebhookRequest) -> None:
    secret, header = ctx.secret(SECRET), ctx.settings(PostSettings).signature_header
    if request.has_token(secret):
        key = request.headers.get("idempotency-key") or str(uuid.uuid4())
    elif request.is_signed(header.lower(), secret):
        # Only the body is signed, so it alone can tell a new post from one that is replayed.
        key = hashlib.sha256(request.body).hexdigest()
    else:
        raise WebhookRefusal(401, f"Give the secret as a bearer token, or sign it in {header}.")
    topic, followed = f"post:{request.path.strip('/').lower()}", await ctx.follows()
    if not any(follow.topic == topic for follow in followed):
        raise WebhookRefusal(404, f"No rule or task follows {topic}.")
    if not request.body.strip():
        raise WebhookRefusal(400, "The post is empty.")
    with ctx.database(_MIGRATIONS) as db:
        row = topic, key, ctx.redact(request.body.decode("utf-8-sig", errors="replace"))
        db.execute("INSERT INTO posts (topic, key, body) VALUES (?, ?, ?)", row)
    ctx.hint(topic)
