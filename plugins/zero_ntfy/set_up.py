"""`zero phone ntfy`."""

import base64
import os
from dataclasses import replace
from typing import Annotated
from urllib.parse import urlsplit

from zero_hub.api import Caller, Context, InvalidInput, Option, Result, command
from zero_ntfy.topic import TOKEN, NtfyTopic

_PUBLIC_SERVER = "https://ntfy.sh"


@command("phone ntfy")
async def phone_ntfy(
    caller: Caller,
    ctx: Context,
    url: Annotated[
        str | None, Option(help=f"Your own server. Default: the last one, or {_PUBLIC_SERVER}.")
    ] = None,
    allow_commands: Annotated[
        bool,
        Option(
            "--allow-commands",
            help="On an open server, give a yes button to cards that would run a command.",
        ),
    ] = False,
) -> Result:
    """Get cards in the ntfy app, with buttons and no account.

    Run again, it keeps the topic. After `zero phone off` it makes a new one.
    """
    before = await ctx.phone.pairing()
    last = before.options["url"] if before else None
    server = _checked(url) if url is not None else last or _PUBLIC_SERVER
    name = before.address if before and server == last else _new_topic()
    ctx.conceal(name)
    topic = NtfyTopic(ctx, server, name)
    private = await topic.is_private()
    if private:
        await ctx.phone.need_token(caller, TOKEN)
    # The token of the person's own server must never go to the public one.
    if ctx.secret(TOKEN) and (private or server != _PUBLIC_SERVER):
        topic = replace(topic, uses_token=True)
    await topic.check()
    if topic.uses_token:
        await topic.check_buttons()
    allowed = allow_commands or private
    address = urlsplit(server)
    link = f"ntfy://{address.netloc}{address.path}/{name}"
    flags = {"private": private, "token": topic.uses_token}
    result = await ctx.phone.connect(
        caller,
        name,
        _steps(topic, allowed),
        link if address.scheme == "https" else f"{link}?secure=false",
        options={"url": server} | {flag: "yes" for flag, is_set in flags.items() if is_set},
        allow_commands=allowed,
    )
    assert isinstance(result.data, dict)
    return replace(
        result, data=result.data | {"topic": name, "url": server, "allowCommands": allowed}
    )


def _new_topic() -> str:
    """It has 120 random bits, in letters that are easy to type on a phone."""
    return f"zero-{base64.b32encode(os.urandom(15)).decode().lower()}"


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        is_plain = parts.hostname and not (parts.query or parts.fragment or parts.port == 0)
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme not in ("http", "https"):
        raise InvalidInput("--url is not a server's address.", "Give one like https://ntfy.sh.")
    if "@" in parts.netloc:
        raise InvalidInput(
            "--url has a password in it, which every button would carry.",
            "Leave it out, and store a token with `zero auth ntfy`.",
        )
    return parts.geturl().rstrip("/")


def _steps(topic: NtfyTopic, allow_commands: bool) -> str:
    steps = (
        "1. Install the ntfy app on your phone.\n"
        "2. Subscribe to this topic. On Android, the QR code does that.\n"
        f"     Server  {topic.server}\n"
        f"     Topic   {topic.name}"
    )
    if allow_commands:
        return steps
    return (
        f"{steps}\n\nA card that would run a command gets no yes button. "
        "`zero phone ntfy --allow-commands` changes that."
    )
