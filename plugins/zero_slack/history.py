"""Fetches a channel's history or a thread's replies, page by page."""

from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from zero_hub.api import TryLater
from zero_slack.client.errors import Throttled
from zero_slack.client.web_api import WebApi
from zero_slack.links import ChatRef
from zero_slack.messages import SlackMessage

HISTORY = "conversations.history"
REPLIES = "conversations.replies"
_PAGE = 200
_SHORT_PAGE = 15  # what an app that is distributed outside the Marketplace gets, once a minute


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
        self._stalls = 0
        self._roots: dict[ChatRef, str] = {}

    @property
    def crawling(self) -> bool:
        """Whether Slack keeps giving one short page and then a long wait."""
        return self._stalls >= 3

    async def root_of(self, message: ChatRef) -> str:
        """The thread that a message is in. It is kept, so that a retry has the next call to use."""
        if message not in self._roots:
            found, _ = await self.one(message, None, size=1)
            self._roots[message] = found[0].root if found else message.root
        return self._roots[message]

    async def first_read(self, thread: ChatRef) -> tuple[list[SlackMessage], bool]:
        """As much of a thread as the rate limit allows now, and whether that is all of it."""
        messages, page = await self.one(thread, None)
        while page:
            try:
                more, page = await self.one(thread, None, page=page)
            except Throttled:
                if not any(message.latest_reply for message in messages):
                    raise  # nothing says where the thread ends
                return messages, False
            messages += more
        return messages, True

    async def after(
        self,
        place: ChatRef,
        floor: str,
        topic: str | None,
        enough: Callable[[list[SlackMessage]], bool] = lambda _: False,
    ) -> list[SlackMessage]:
        """Every message after `floor`, and perhaps others, in no order; or the first `enough`."""
        method = REPLIES if place.root else HISTORY
        progress = self._cut_short.pop((topic, method), None)
        if progress is None or (progress.place, progress.floor) != (place, floor):
            progress = _Progress(place, floor)
        had = len(progress.messages)
        while True:
            try:
                messages, progress.page = await self.one(place, topic, floor, progress.page)
            except Throttled as error:
                if got := len(progress.messages) - had:
                    stalled = got <= _SHORT_PAGE and error.seconds >= 30
                    self._stalls = self._stalls + 1 if stalled else 0
                if topic and progress.page:
                    self._cut_short[topic, method] = progress
                raise
            progress.messages += messages
            if not progress.page or enough(progress.messages):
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
