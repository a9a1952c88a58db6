"""A message as Slack gives it."""

import hashlib
from typing import Any

import msgspec

from zero_slack.text.block_text import flatten

# Any other subtype is Slack's own bookkeeping: a join, a new topic, a pin, a deleted parent.
_CONTENT_SUBTYPES = {
    None,
    "bot_message",
    "document_mention",
    "file_comment",
    "file_share",
    "me_message",
    "reply_broadcast",
    "slackbot_response",
    "thread_broadcast",
}


class BotProfile(msgspec.Struct, frozen=True):
    name: str | None = None
    team_id: str | None = None


class EditStamp(msgspec.Struct, frozen=True):
    ts: str | None = None


class SlackMessage(msgspec.Struct, frozen=True):
    """A `ts` always has 10 and 6 digits, so comparing two as text compares their times."""

    ts: str
    subtype: str | None = None
    text: str | None = None
    blocks: Any = None
    attachments: Any = None
    files: Any = None
    edited: EditStamp | None = None
    user: str | None = None
    username: str | None = None
    bot_id: str | None = None
    app_id: str | None = None
    bot_profile: BotProfile | None = None
    team: str | None = None
    thread_ts: str | None = None
    reply_count: int | None = None
    latest_reply: str | None = None

    @property
    def root(self) -> str:
        return self.thread_ts or self.ts

    @property
    def by_bot(self) -> bool:
        return bool(self.bot_id) or self.subtype == "bot_message"

    @property
    def replies(self) -> str:
        """Changes when the thread under this message does. Empty if there is none."""
        return f"{self.reply_count}/{self.latest_reply or ''}" if self.reply_count else ""

    def markup(self, *, previews: bool = True) -> str:
        """Its whole text, in Slack's markup. Empty for a join, a pin and the like."""
        if self.subtype not in _CONTENT_SUBTYPES:
            return ""
        return flatten(self.text, self.blocks, self.attachments, self.files, previews=previews)

    def mentions(self, user: str) -> bool:
        """By a tag. A search also finds the id as a word."""
        return any(f"<@{user}{end}" in self.markup(previews=False) for end in ">|")

    def fingerprint(self) -> str:
        """Changes with an edit. Slack adds link previews later, and they are not edits.

        `edited` would not do: a bot that updates its blocks does not always get one.
        """
        said = self.markup(previews=False) or self.markup()
        return said and hashlib.blake2s(said.encode(errors="replace"), digest_size=5).hexdigest()
