"""The answer to an HTTP request, free of any client library's types."""

import time
from collections.abc import Mapping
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


def parse_retry_after(header: str) -> float | None:
    """The seconds that a `Retry-After` header asks for, as a number or a date. Else None."""
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    if header.isdecimal():
        return float(header)
    try:
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    except ValueError:
        return None
