"""What `zero auth` checks before it stores a token."""

import msgspec

from zero_hub.api import Context, InvalidInput, Trouble
from zero_slack.client.web_api import WebApi
from zero_slack.users_and_channels import TokenIdentity

_NEEDED = ("channels:history", "channels:read", "users:read")
_OPTIONAL = {
    "groups:history": "reading private channels",
    "groups:read": "finding private channels by name",
    "chat:write": "`zero reply`",
    "files:read": "`zero slack file`",
    "search:read": "your mentions, `slack:@me`",
}


def refuse_if_rotating(token: str) -> None:
    """Slack starts a token that expires, and the one that renews it, with `xoxe`."""
    if token.startswith("xoxe"):
        raise Trouble(
            "The Slack token expires within 12 hours, as its app has token rotation on.",
            "Make an app from the manifest that `zero auth slack` prints, and store its token.",
        )


async def check_token(token: str, ctx: Context) -> str:
    if token.startswith("xapp-"):
        raise InvalidInput("That is an app-level token.", "Store it with `zero auth slack-app`.")
    refuse_if_rotating(token)
    answer = await WebApi(token, ctx).call("auth.test")
    me = msgspec.convert(answer.data, TokenIdentity)
    lines = [f"It is {me.user}'s, in {me.team}."]
    if answer.scopes is None:
        lines.append("Slack did not say which scopes it has.")
    elif missing := [scope for scope in _NEEDED if scope not in answer.scopes]:
        raise InvalidInput(
            f"The token lacks {', '.join(missing)}.",
            "Add that under OAuth & Permissions, reinstall the app, and run this again.",
        )
    else:
        lacking = (scope for scope in _OPTIONAL if scope not in answer.scopes)
        lines += [f"It lacks {scope}, for {_OPTIONAL[scope]}." for scope in lacking]
    if me.bot_id:
        lines.append("A bot reads only the channels that it has been invited to.")
    return " ".join(lines)


async def check_app_token(token: str, ctx: Context) -> str:
    if not token.startswith("xapp-"):
        raise InvalidInput(
            "An app-level token starts with xapp-.", "Store a user token with `zero auth slack`."
        )
    await WebApi(token, ctx, "slack-app").call("apps.connections.open")
    return "Socket Mode works."
