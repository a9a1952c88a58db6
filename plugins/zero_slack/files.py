"""`zero slack file`: fetches a message's file, whose link opens only with the token."""

import re
import shutil
from pathlib import Path
from typing import Any

from zero_hub.api import Caller, Context, InvalidInput, NotAllowed, Result, Trouble, one_line
from zero_slack.client.web_api import WebApi
from zero_slack.links import ChatRef
from zero_slack.service import stored_token

FILE_BYTES = 25 << 20
_KEPT_SECONDS = 86400


async def fetch(file_id: str, caller: Caller, ctx: Context) -> Result:
    if not re.fullmatch("F[A-Z0-9]{1,20}", file_id):
        raise InvalidInput(
            f"{one_line(file_id, 60)!r} is not a Slack file's id.", "Give one like F012AB3CD."
        )
    token = stored_token(ctx)
    file = (await WebApi(token, ctx).call("files.info", file=file_id)).data["file"]
    await _check_access(file, caller, ctx)
    url = file.get("url_private_download") or file.get("url_private")
    if file.get("is_external") or not url:  # the token must never go to another service
        raise Trouble(f"Slack does not hold {file_id} itself.", "Open it by its link.")
    answer = await ctx.request(
        "GET", url, headers={"authorization": f"Bearer {token}"}, limit=FILE_BYTES
    )
    # Slack answers a token that may not read the file with its sign-in page.
    signed_out = answer.url != url and "text/html" in answer.headers.get("content-type", "")
    if answer.status != 200 or signed_out:
        raise Trouble(f"Slack did not hand over {file_id}.", "Check that the token has files:read.")
    name = re.sub(r"[^\w.-]", "_", file.get("name") or "")[-60:].lstrip(".") or "file"
    path = _new_folder(ctx) / f"{file_id}-{name}"
    path.write_bytes(answer.body)
    return Result({"path": path, "size": len(answer.body)}, str(path))


async def _check_access(file: dict[str, Any], caller: Caller, ctx: Context) -> None:
    """A task may read what was shared in public, or in a conversation that it follows."""
    shares = file.get("shares") or {}
    if caller.inside is None or shares.get("public"):
        return
    places = {
        ChatRef(channel, root).topic
        for channel, messages in (shares.get("private") or {}).items()
        for message in messages
        for root in ("", message.get("thread_ts") or message["ts"])
    }
    if places.isdisjoint(follow.topic for follow in await ctx.follows(caller.inside.id)):
        raise NotAllowed(
            "That file is private, and in no conversation that this task follows.",
            "Ask your person for it.",
        )


def _new_folder(ctx: Context) -> Path:
    """A folder that is named for the time. Those of earlier days are removed."""
    now, copies = int(ctx.now()), ctx.folder / "files"
    for old in copies.glob("[0-9]*"):
        if old.name < str(now - _KEPT_SECONDS):
            shutil.rmtree(old)
    (copies / str(now)).mkdir(parents=True, exist_ok=True)
    return copies / str(now)
