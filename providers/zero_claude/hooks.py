"""The commands that the plugin's hooks run. If one prints nothing, Claude Code acts as usual."""

import json
from typing import Protocol
from weakref import WeakValueDictionary

from zero_hub.api import Caller, Command, Effect, InvalidInput, Result, command
from zero_hub.api.agents import Json, json_object


class HookHandler(Protocol):
    async def hook(self, name: str, event: Json, pid: str) -> Json: ...


terminals: WeakValueDictionary[str, HookHandler] = WeakValueDictionary()
"""The terminal agents that are running, by task."""

NAMES = ("session-start", "prompt", "permission", "question", "turn-end")
_LARGEST_INPUT = 32 << 20


def reply(event: Json, fields: Json) -> Json:
    """Build a hook's reply. With no fields it has no effect."""
    named = {"hookEventName": event.get("hook_event_name"), **fields}
    return {"hookSpecificOutput": named} if fields else {}


def hook_command(name: str) -> Command:
    async def hook(caller: Caller) -> Result:
        """Answer one of Claude Code's hooks. Zero's plugin runs this; you never need to."""
        if caller.interactive:
            raise InvalidInput(f"`zero {name}` is for Claude Code's hooks.", "See `zero help`.")
        event = json_object(await caller.read("-", _LARGEST_INPUT))
        if event is None:
            raise InvalidInput("Standard input is not the JSON object that a hook is given.")
        agent = terminals.get(caller.inside.id) if caller.inside else None
        pid = caller.env.get("CLAUDE_PID", "")
        said = await agent.hook(name, event, pid) if agent else {}
        return Result(said, json.dumps(said) if said else "")

    return command(name, Effect.WRITE, hidden=True, harmless=False)(hook)
