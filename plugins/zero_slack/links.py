"""Parses Slack links, channel names and topics."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

MENTIONS = "slack:@me"
_ID = r"(?P<channel>[CGD][A-Z0-9]{2,20})"
_TS = r"[0-9]{10}\.[0-9]{6}"
_TOPIC = re.compile(rf"slack:{_ID}(?:/(?P<root>{_TS}))?")
_MENTION = re.compile(rf"<#{_ID}(?:\|[^>]*)?>")
# `#123` is a pull request, so a channel whose name is all digits needs the prefix.
_NAME = re.compile(r"(?:slack:#?|#(?![0-9]+$))([\w-][\w.-]{0,79})")
_PATHS = [
    re.compile(rf"/(?:archives|messages)/{_ID}(?:/p(?P<message>[0-9]{{16}})|/details)?"),
    re.compile(rf"/client/[TE]\w+/[\w-]+/thread/{_ID}-(?P<root>{_TS})"),
    re.compile(rf"/client/[TE]\w+/{_ID}(?:/(?P<message>{_TS})|/details.*)?"),
]
_WORDS = re.compile(r"""[^\s,;'"`()\[\]|]+""")


@dataclass(frozen=True)
class ChatRef:
    """A conversation, or with `root` one thread in it."""

    channel: str
    root: str = ""
    maybe_reply: bool = field(default=False, compare=False)
    """The link named a message and no thread, so `root` may be a reply in one."""

    @property
    def topic(self) -> str:
        return f"slack:{self.channel}/{self.root}".rstrip("/")

    @staticmethod
    def of(topic: str) -> "ChatRef":
        channel, _, root = topic.removeprefix("slack:").partition("/")
        return ChatRef(channel, root)

    def permalink(self, site: str, ts: str) -> str:
        link = f"{site.rstrip('/')}/archives/{self.channel}/p{ts.replace('.', '')}"
        return link + (f"?thread_ts={self.root}" if self.root not in ("", ts) else "")


@dataclass(frozen=True)
class ChannelName:
    """A channel whose id has to be looked up."""

    name: str


TypedTarget = ChatRef | ChannelName


def parse(target: str) -> TypedTarget | None:
    if found := _TOPIC.fullmatch(target) or _MENTION.fullmatch(target):
        return ChatRef(found["channel"], found.groupdict().get("root") or "")
    if found := _NAME.fullmatch(target):
        return ChannelName(found[1].lower())
    link = target.strip("<>").partition("|")[0].replace("&amp;", "&")
    try:
        url = urlsplit(link if "://" in link else f"https://{link}")
        ours = url.scheme in ("http", "https") and f".{url.hostname}".endswith(".slack.com")
    except ValueError:
        return None
    query = dict(parse_qsl(url.query))
    if url.scheme == "slack" and url.netloc == "channel":
        return _place(query.get("id", ""), query.get("thread_ts"), query.get("message"))
    if not ours:
        return None
    path = unquote(url.path).rstrip("/")
    if path == "/app_redirect":
        channel = query.get("channel", "")
        return _place(channel, None, query.get("message_ts")) or parse(f"slack:#{channel}")
    for found in filter(None, (pattern.fullmatch(path) for pattern in _PATHS)):
        digits = (found.groupdict().get("message") or "").replace(".", "")
        root = found.groupdict().get("root") or query.get("thread_ts")
        return _place(found["channel"], root, digits and f"{digits[:-6]}.{digits[-6:]}")
    return None


def mentioned(text: str) -> set[TypedTarget]:
    """Every conversation that a text names."""
    words = (word.strip(".:!?*") for word in _WORDS.findall(text))
    return {found for word in words if ("slack" in word or "#" in word) and (found := parse(word))}


def is_ts(text: str) -> bool:
    return bool(re.fullmatch(_TS, text))


def _place(channel: str, root: str | None, message: str | None) -> ChatRef | None:
    if not re.fullmatch(_ID, channel):
        return None
    if root and is_ts(root):
        return ChatRef(channel, root)
    if message and is_ts(message):
        return ChatRef(channel, message, maybe_reply=True)
    return ChatRef(channel)
