"""The answer to an HTTP request, free of any client library's types."""

import time
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from zero_hub.api.errors import TryLater


@dataclass(frozen=True, slots=True)
class Response:
    """An HTTP answer. Header names are in lower case, and `url` is where redirects ended.

    `unchanged` means that the server said 304 and `body` is the copy from before.
    """

    status: int
    headers: Mapping[str, str]
    body: bytes
    url: str
    unchanged: bool = False

    @property
    def text(self) -> str:
        """The body as UTF-8."""
        return self.body.decode(errors="replace")

    def json(self) -> Any:
        """The body as JSON. Raises `TryLater` if it is something else, such as a proxy's page."""
        try:
            return msgspec.json.decode(self.body)
        except (msgspec.DecodeError, UnicodeDecodeError):
            kind = self.headers.get("content-type", "no content type")
            raise TryLater(
                f"{self.url.partition('?')[0]} answered with something other than JSON ({kind}).",
                "Check the address, and any proxy or sign-in page in the way.",
            ) from None


class ResponseCache:
    """Recent answers in memory, for a client that makes conditional requests without `ctx.get`."""

    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._kept: OrderedDict[Hashable, Response] = OrderedDict()

    def get(self, key: Hashable) -> Response | None:
        """The answer that was put under this key, unless it has been dropped."""
        return self._kept.get(key)

    def put(self, key: Hashable, response: Response) -> None:
        """Keep an answer, and drop the oldest to make room."""
        if old := self._kept.pop(key, None):
            self._room += _weight(old)
        self._kept[key] = response
        self._room -= _weight(response)
        while self._room < 0:
            self._room += _weight(self._kept.popitem(last=False)[1])


def _weight(response: Response) -> int:
    return len(response.body) + 2000  # about what its headers take


def parse_retry_after(header: str) -> float | None:
    """The seconds that a `Retry-After` header asks for, as a number or a date. Else None."""
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    if header.isdecimal():
        return float(header)
    try:
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    except ValueError:
        return None
