"""Changes to a session's history: taking a turn out, and compacting."""

from zero_hub.api import ZeroError
from zero_hub.api.agents import Json
from zero_opencode.server import OpenCodeServer


async def drop_since(server: OpenCodeServer, session: str, began: float) -> bool:
    """Delete the messages made since then. OpenCode's own revert would undo edits to files too."""
    try:
        for message in reversed(await _messages(server, session)):
            if message["time"]["created"] >= int(began * 1000):
                await server.call("DELETE", f"/session/{session}/message/{message['id']}")
    except ZeroError:
        return False
    return True


async def compact(server: OpenCodeServer, session: str, model: Json | None) -> bool:
    """Compact with that model or the last one used. Return False if there is nothing to compact."""
    used = [each["model"] for each in await _messages(server, session) if each["role"] == "user"]
    if used:
        chosen = {key: (model or used[-1])[key] for key in ("providerID", "modelID")}
        await server.call("POST", f"/session/{session}/summarize", chosen)
    return bool(used)


async def _messages(server: OpenCodeServer, session: str) -> list[Json]:
    return [each["info"] for each in await server.call("GET", f"/session/{session}/message")]
