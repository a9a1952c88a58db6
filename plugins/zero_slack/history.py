"""Fetches a channel's history or a thread's replies, page by page."""

from dataclasses import dataclass, field

import msgspec

from zero_hub.api import TryLater
from zero_slack.errors import Throttled
from zero_slack.links import ChatRef
from zero_slack.messages import SlackMessage
from zero_slack.web_api import WebApi

HISTORY = "conversations.history"
REPLIES = "conversations.replies"
_PAGE = 200


@dataclass
class _Progress:
    place: ChatRef
    floor: str
    messages: list[SlackMessage] = field(default_factory=list)
    page: str = ""


class HistoryReader:
    """Resumes a read that the rate limit interrupted, since starting over might never finish."""

    def __init__(self, web: WebApi) -> None:
        self._web = web
        self._cut_short: dict[tuple[str | None, str], _Progress] = {}

    async def after(self, place: ChatRef, floor: str, topic: str | None) -> list[SlackMessage]:
        """Every message after `floor`, and perhaps others, in no order."""
        method = REPLIES if place.root else HISTORY
        progress = self._cut_short.pop((topic, method), None)
        if progress is None or (progress.place, progress.floor) != (place, floor):
            progress = _Progress(place, floor)
        while True:
            try:
                messages, progress.page = await self.one(place, topic, floor, progress.page)
            except Throttled:
                if topic and progress.page:
                    self._cut_short[topic, method] = progress
                raise
            progress.messages += messages
            if not progress.page:
                return progress.messages

    async def one(
        self, place: ChatRef, topic: str | None, floor: str = "0", page: str = "", size: int = _PAGE
    ) -> tuple[list[SlackMessage], str]:
        """One page, and the cursor of the next if there is one."""
        method = REPLIES if place.root else HISTORY
        answer = await self._web.call(
            method,
            topic,
            channel=place.channel,
            ts=place.root,
            oldest=floor != "0" and floor,
            limit=size,
            cursor=page,
        )
        try:
            messages = msgspec.convert(answer.data.get("messages"), list[SlackMessage])
        except msgspec.ValidationError as error:
            raise TryLater(f"Slack's answer to {method} cannot be read: {error}.") from None
        return messages, answer.next_page
