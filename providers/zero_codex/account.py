"""What Codex says of itself outside a task: version, sign-in and models."""

from zero_codex.options import INITIALIZE
from zero_codex.reports import SIGN_IN, result_of
from zero_hub.api import Child, Json, Model, Program, ZeroError, briefly


async def check(program: Program) -> str:
    version, status = await _inquire(program, "account/read", {})
    if account := status.get("account"):
        return f"Codex {version}, signed in ({account['type']})"
    if status.get("requiresOpenaiAuth"):
        raise ZeroError(f"Codex {version} is signed out.", SIGN_IN, code="signed_out")
    return f"Codex {version}, with a model provider that needs no sign-in"


async def models(program: Program) -> list[Model]:
    _, listed = await _inquire(program, "model/list", {"limit": 500})
    return [
        Model(
            each["model"],
            each.get("displayName", ""),
            tuple(e["reasoningEffort"] for e in each.get("supportedReasoningEfforts", ())),
            default=bool(each.get("isDefault")),
        )
        for each in listed["data"]
    ]


async def _inquire(program: Program, method: str, params: Json) -> tuple[str, Json]:
    """Codex's version, and its answer to one request."""
    async with briefly(program, "app-server") as process:
        child, version = Child("Codex", process), ""
        child.send({"id": "hello", "method": "initialize", "params": INITIALIZE})
        async for message in child.messages():
            if message.get("id") == "hello":
                version = result_of(message)["userAgent"].partition("/")[2].partition(" ")[0]
                child.send({"method": "initialized"})
                child.send({"id": "inquiry", "method": method, "params": params})
            elif message.get("id") == "inquiry":
                return version, result_of(message)
        raise ZeroError(await child.ending())
