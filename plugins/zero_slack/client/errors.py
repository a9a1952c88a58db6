"""Turns Slack's error codes into messages with remedies."""

from zero_hub.api import Trouble, TryLater, ZeroError, format_duration, one_line

_BAD_TOKEN = {
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}
_TEMPORARY = {
    "fatal_error",
    "internal_error",
    "invalid_cursor",
    "org_login_required",
    "request_timeout",
    "service_unavailable",
    "team_added_to_org",
}
UNSEEN_CHANNEL = ("channel_not_found", "not_in_channel")
_KNOWN = {
    "channel_not_found": (
        "Slack has no such conversation that the token can see.",
        "Check the link, and that the token is for its workspace and a member of it.",
    ),
    "not_in_channel": (
        "The Slack token's user is not in that channel.",
        "Join it or invite the bot, or store a user token with `zero auth slack`.",
    ),
    "thread_not_found": (
        "Slack has no such thread.",
        "Check the link. If the thread was deleted, unfollow it.",
    ),
    "file_not_found": ("Slack has no such file that the token can see.", "Check the id."),
    "is_archived": ("That Slack channel is archived.", "Unarchive it to post there."),
}


class Throttled(TryLater):
    """A method's rate limit is used up."""

    def __init__(self, method: str, seconds: float, topic: str | None) -> None:
        remedy = "This is read in its turn, and nothing is lost."
        if not topic:
            remedy = f"Try again in {format_duration(max(seconds, 1))}."
        super().__init__(f"Slack's rate limit for {method} is used up.", remedy, after=seconds)
        self.method = method
        self.seconds = seconds


class SlackRefusal(Trouble):
    """`reason` is Slack's own name for it."""

    def __init__(self, reason: str, message: str, remedy: str) -> None:
        super().__init__(message, remedy)
        self.reason = reason


def refusal(method: str, reason: str, needed: str, secret: str) -> ZeroError:
    reason = one_line(reason, 60)
    if reason in _TEMPORARY:
        return TryLater(f"Slack failed on {method} ({reason}).")
    if reason in _BAD_TOKEN:
        said = f"Slack refused the token ({reason}).", f"Store another with `zero auth {secret}`."
    elif reason == "missing_scope":
        said = (
            f"The Slack token lacks a scope for {method}: {one_line(needed) or 'unnamed'}.",
            "Add it to the app under OAuth & Permissions, and reinstall the app.",
        )
    else:
        other = f"Slack refused {method} ({reason}).", "The workspace's admin can say why."
        said = _KNOWN.get(reason, other)
    return SlackRefusal(reason, *said)
