"""The answer to an HTTP request, free of any client library's types."""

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
