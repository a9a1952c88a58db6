"""Looks up the workspace's users and channels, and decides which authors are trusted."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import msgspec

from zero_hub.api import Context, NotFound, TryLater, ZeroError, one_line
from zero_slack.client.errors import UNSEEN_CHANNEL, SlackRefusal, Throttled
from zero_slack.client.web_api import WebApi
from zero_slack.messages import SlackMessage

_FRESH_SECONDS = 600
_KINDS = ("public_channel", "private_channel")
_UNKNOWN = ("user_not_found", "user_not_visible", *UNSEEN_CHANNEL)


class TokenIdentity(msgspec.Struct, frozen=True):
    """Whose the token is."""

    url: str = "https://slack.com/"
    team: str = ""
    user: str = ""
    team_id: str = ""
    user_id: str = ""
    bot_id: str | None = None
    enterprise_id: str | None = None


@dataclass(frozen=True)
class SlackAuthor:
    name: str
    trusted: bool
    own: bool = False
    """Whether it is the token's own account."""


@dataclass(frozen=True)
class SlackChannel:
    id: str
    name: str
    """Empty for a direct message, or if the token may not look."""
    public: bool
    found: bool
    shared: bool
    """Whether another organisation is in it, or may be."""

    @property
    def title(self) -> str:
        if self.name:
            return f"#{self.name}"
        return "a direct message" if self.id.startswith("D") else self.id


def is_trusted(user: dict[str, Any], me: TokenIdentity) -> bool:
    """Full members of the workspace or its Enterprise organisation are trusted; guests are not."""
    if any(map(user.get, ("is_restricted", "is_ultra_restricted", "is_stranger"))):
        return False
    enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
    same_enterprise = enterprise is not None and enterprise == me.enterprise_id
    return user.get("team_id") == me.team_id or same_enterprise


class SlackDirectory:
    def __init__(self, web: WebApi, ctx: Context) -> None:
        self.gap = ""
        """Why people cannot be looked up, if they cannot."""
        self._web = web
        self._now = ctx.now
        self._identity: TokenIdentity | None = None
        self._known: dict[str, tuple[float, dict[str, Any]]] = {}
        self._names: dict[str, str] = {}
        """The name of each person who has been looked up, by id."""
        self._found: dict[str, str] = {}
        """The id of each channel that was found by name."""
        self._searches: dict[str, tuple[int, str]] = {}
        """By name, the kind of channel and the page that an unfinished search has reached."""

    async def identity(self) -> TokenIdentity:
        if self._identity is None:
            answer = await self._web.call("auth.test")
            self._identity = msgspec.convert(answer.data, TokenIdentity)
        return self._identity

    async def author(self, message: SlackMessage, channel: str) -> SlackAuthor:
        me, bot = await self.identity(), message.bot_profile
        own = message.user == me.user_id or (bool(me.bot_id) and message.bot_id == me.bot_id)
        user = await self._look_up("user", message.user) if message.user else {}
        if user:
            trusted = is_trusted(user, me)
        else:
            team = (bot and bot.team_id) or message.team
            if not team and not (await self.channel(channel)).shared:
                team = me.team_id
            a_bot = bool(message.bot_id) and not (message.user and self.gap)
            trusted = a_bot and team is not None and team in (me.team_id, me.enterprise_id)
        who = message.user or message.bot_id or "unknown"
        name = _name(user) or one_line(message.username or (bot and bot.name) or who, 60)
        # Anyone can take any name, and held text is released by author.
        trusted = trusted or own
        return SlackAuthor(name if trusted else f"{name} ({who})", trusted, own)

    async def name(self, mention: str) -> str:
        """The name for `@U…` or `#C…`. A private channel's and an outsider's are not passed on."""
        if mention.startswith("#"):
            channel = await self.channel(mention[1:])
            return channel.name if channel.public else channel.id
        user = await self._look_up("user", mention[1:])
        return _name(user) if user and is_trusted(user, await self.identity()) else mention[1:]

    def people(self) -> dict[str, str]:
        """Ids by lower-case name or id, for mentions. A name that two people have is left out."""
        counts = Counter(name.lower() for name in self._names.values())
        names = {name.lower(): user for user, name in self._names.items() if name}
        unique = {name: user for name, user in names.items() if counts[name] == 1}
        return unique | {user.lower(): user for user in self._names}

    async def channel(self, channel: str, *, fresh: bool = False) -> SlackChannel:
        if fresh:
            self._known.pop(channel, None)
        found = await self._look_up("channel", channel)
        direct = found.get("is_im") or found.get("is_mpim")
        public = bool(found) and not (direct or found.get("is_private") or found.get("is_group"))
        shared = not found or any(map(found.get, ("is_ext_shared", "is_pending_ext_shared")))
        name = "" if direct else one_line(found.get("name") or "")
        return SlackChannel(channel, name, public, bool(found), shared)

    async def find(self, name: str) -> str:
        """The id of the channel with this name. A retry goes on from where a search stopped."""
        known = self._found.get(name)
        if known and (await self.channel(known, fresh=True)).name == name:
            return known
        kind, page = self._searches.get(name, (0, ""))
        found = None
        while not found and kind < len(_KINDS):
            self._searches[name] = kind, page
            try:
                found, page = await self._search_page(_KINDS[kind], page, name)
            except Throttled as error:
                remedy = f"{error.remedy} The search goes on from here; a link needs no search."
                raise TryLater(error.message, remedy, after=error.seconds) from None
            except ZeroError:
                self._searches.pop(name, None)  # the page's cursor may have expired
                raise
            if not page:
                kind += 1
        self._searches.pop(name, None)
        if found:
            self._found[name] = found
            return found
        raise NotFound(
            f"The Slack token sees no channel #{name} in {(await self.identity()).team}.",
            "Check the name, or give the channel's link.",
        )

    async def _search_page(self, kind: str, page: str, name: str) -> tuple[str | None, str]:
        """The channel's id if it is on this page, and the cursor of the next page."""
        try:
            answer = await self._web.call(
                "conversations.list", types=kind, exclude_archived="true", limit=999, cursor=page
            )
        except SlackRefusal as error:
            if kind == "public_channel" or error.reason != "missing_scope":
                raise
            return None, ""
        channels = answer.data.get("channels") or ()
        return next((c["id"] for c in channels if c.get("name") == name), None), answer.next_page

    async def _look_up(self, kind: str, key: str) -> dict[str, Any]:
        """Empty if it is unknown or hidden. A temporary failure is raised, never guessed at."""
        now = self._now()
        if key in self._known and abs(now - self._known[key][0]) < _FRESH_SECONDS:
            return self._known[key][1]
        method = "users.info" if kind == "user" else "conversations.info"
        try:
            found: dict[str, Any] = (await self._web.call(method, **{kind: key})).data[kind]
        except SlackRefusal as error:
            if error.reason not in (*_UNKNOWN, "missing_scope"):
                raise
            if kind == "user" and error.reason == "missing_scope":
                self.gap = f"People's messages are held, as guests cannot be told apart. {error}"
                return {}
            found = {}
        if kind == "user":
            self.gap = ""
            self._names[key] = _name(found)
        self._known = {k: v for k, v in self._known.items() if now - v[0] < _FRESH_SECONDS}
        self._known[key] = now, found
        return found


def _name(user: dict[str, Any]) -> str:
    shown = (user.get("profile") or {}).get("display_name")
    return one_line(shown or user.get("real_name") or user.get("name") or "", 60)
