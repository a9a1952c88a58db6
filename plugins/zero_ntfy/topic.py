"""A topic on an ntfy server, and the second one that its buttons post to."""

from collections.abc import Callable
from dataclasses import dataclass

from zero_hub.api import Context, InvalidInput, Response, Trouble, TryLater, one_line

TOKEN = "ntfy"
_DAILY_LIMIT = 42908


@dataclass(frozen=True)
class NtfyTopic:
    ctx: Context
    server: str
    name: str
    uses_token: bool = False

    @property
    def replies_url(self) -> str:
        return f"{self.server}/{self.name}-replies"

    async def publish(self, **message: object) -> None:
        """ntfy answers with the message. A redirect or a sign-in page can give a 200 too."""
        body = {"topic": self.name, **message}
        response = await self._request("POST", f"{self.server}/", json=body)
        if self.name.encode() not in response.body:
            raise Trouble(
                f"{self.server} did not take the message.",
                "If it redirects, run `zero phone ntfy --url` with the address that it leads to.",
            )

    async def read_replies(self, since: str, stream: Callable[[bytes], object]) -> None:
        await self._request("GET", f"{self.replies_url}/json?since={since}", stream=stream)

    async def check(self) -> None:
        """Raise unless this is an ntfy server on which the hub can read the taps."""
        response = await self._request("GET", f"{self.replies_url}/auth")
        if response.json() != {"success": True}:
            raise Trouble(f"{self.server} is not an ntfy server.", "Check --url.")

    async def is_private(self) -> bool:
        """Whether the server refuses the cards to someone who knows only the topic."""
        response = await self.ctx.request("GET", f"{self.server}/{self.name}/auth")
        return response.status in (401, 403)

    async def check_buttons(self) -> None:
        """A button carries no token, since whoever reads a card can read its buttons."""
        response = await self.ctx.request("POST", self.replies_url, content=b"set-up")
        if response.status in (401, 403):
            raise Trouble(
                f"{self.server} would refuse the buttons' taps.",
                "Run `ntfy access everyone 'zero-*-replies' write-only` there, then this again.",
            )

    async def _request(
        self,
        method: str,
        url: str,
        json: object = None,
        stream: Callable[[bytes], object] | None = None,
    ) -> Response:
        token = self.ctx.secret(TOKEN) if self.uses_token else None
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        response = await self.ctx.request(method, url, headers=headers, json=json, stream=stream)
        if response.status == 200:
            return response
        code, why = _error_in(response)
        said = f"{self.server} answered {response.status}{why and f' ({why})'}."
        if response.status == 429:
            raise TryLater(said, after=900 if code == _DAILY_LIMIT else 5)
        if response.status >= 500:
            raise TryLater(said)
        if response.status in (401, 403):
            remedy = "Store a token that may use `zero-*` with `zero auth ntfy`"
            raise Trouble(said, f"{remedy}, then run `zero phone ntfy`.")
        if response.status in (400, 413) and code:
            raise InvalidInput(said)
        raise Trouble(said, "Check that this is an ntfy server.")


def _error_in(response: Response) -> tuple[int, str]:
    try:
        body = response.json()
        return int(body["code"]), one_line(str(body["error"]))
    except (TryLater, KeyError, TypeError, ValueError):  # a proxy's page
        return 0, ""
