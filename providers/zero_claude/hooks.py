"""The commands that the plugin's hooks run. One that prints nothing leaves Claude Code to it."""

import json
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from zero_hub.api import Caller, Command, Effect, InvalidInput, Result, command
from zero_hub.api.agents import Json, json_object

if TYPE_CHECKING:
    from zero_claude.terminal_agent import TerminalAgent

terminals: "WeakValueDictionary[str, TerminalAgent]" = WeakValueDictionary()
"""The terminal agents that are running, by task."""

_NAMES = ("session-start", "prompt", "permission", "question", "turn-end")
_LARGEST_INPUT = 32 << 20


def commands() -> list[Command]:
    return [_hook(name) for name in _NAMES]


def reply(event: Json, fields: Json) -> Json:
    """What a hook answers with. With no fields it has no effect."""
    named = {"hookEventName": event.get("hook_event_name"), **fields}
    return {"hookSpecificOutput": named} if fields else {}


def _hook(name: str) -> Command:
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
