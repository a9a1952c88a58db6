"""Calls to Telegram's Bot API. The token is part of each address, so no error may show one."""

import re
from typing import Any

import msgspec

from zero_hub.api import Context, InvalidInput, Trouble, TryLater, ZeroError, one_line
from zero_telegram.settings import TelegramSettings

_NEW_TOKEN = "Get the bot's token from @BotFather, and store it with `zero auth telegram`."
_OWN_BOT = "Give this hub a bot of its own: `zero auth telegram`, then `zero phone telegram`."
_WEBHOOK = "The Telegram bot has a webhook, so another program gets its messages."


class _Parameters(msgspec.Struct):
    retry_after: float | None = None


class _Answer(msgspec.Struct):
    ok: bool
    result: Any = None
    description: str = ""
    parameters: _Parameters = msgspec.field(default_factory=_Parameters)


class BotApi:
    def __init__(self, ctx: Context, token: str | None = None) -> None:
        self._token = token or ctx.secret("telegram") or ""
        if not self._token:
            raise Trouble("There is no Telegram token.", _NEW_TOKEN)
        if not re.fullmatch(r"[0-9]+:[A-Za-z0-9_-]+", self._token):
            raise Trouble("A Telegram bot's token is digits, a colon and a key.", _NEW_TOKEN)
        self.id = self._token.partition(":")[0]
        self._ctx = ctx
        self._url = ctx.settings(TelegramSettings).api_url.rstrip("/")

    async def call(self, method: str, **params: object) -> Any:
        """Return the method's result. A request that Telegram calls bad is `InvalidInput`."""
        given = {name: value for name, value in params.items() if value is not None}
        path = f"/bot{self._token}/{method}"
        try:
            response = await self._ctx.request("POST", self._url + path, json=given)
        except (Trouble, TryLater) as error:
            raise type(error)(error.message.replace(path, ""), error.remedy) from None
        try:
            answer = msgspec.json.decode(response.body, type=_Answer)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise TryLater(
                f"{self._url} gave no answer of Telegram's (status {response.status}).",
                "If this lasts, check `telegram.api_url` and any proxy or sign-in page in the way.",
            ) from None
        if not answer.ok:
            raise self._refusal(method, response.status, answer)
        return answer.result

    async def checked_username(self) -> str:
        """The bot's username, or an error if this hub could not get the bot's messages."""
        me = await self.call("getMe")
        if (await self.call("getWebhookInfo"))["url"]:
            raise Trouble(_WEBHOOK, _OWN_BOT)
        return str(me["username"])

    def _refusal(self, method: str, status: int, answer: _Answer) -> ZeroError:
        said = one_line(answer.description.replace(self._token, ""), 200)
        if status == 429:
            return TryLater(
                "Telegram's rate limit is used up.", after=answer.parameters.retry_after
            )
        if status >= 500:
            return TryLater(f"Telegram failed on {method} ({said}).")
        if status in (401, 404):
            return Trouble("Telegram refused the bot's token.", _NEW_TOKEN)
        if status == 409 and "webhook" in said.lower():
            return Trouble(_WEBHOOK, _OWN_BOT)
        if status == 409:
            return Trouble("Another program is reading the Telegram bot's messages.", _OWN_BOT)
        if status == 403 or "chat not found" in said:
            return Trouble(
                f"The Telegram bot cannot write to you ({said}).",
                "Unblock it in Telegram, or pair again with `zero phone telegram`.",
            )
        return InvalidInput(f"Telegram refused {method} ({said}).")
