"""The commands that the plugin's hooks run. One that prints nothing leaves Claude Code to it."""

import json
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from zero_hub.api import Caller, Command, Effect, InvalidInput, Result, command

if TYPE_CHECKING:
    from zero_claude.terminal import TerminalAgent

terminals: "WeakValueDictionary[str, TerminalAgent]" = WeakValueDictionary()
"""The terminal agents that are running, by task."""

_NAMES = ("session-start", "prompt", "permission", "question", "turn-end")
_LARGEST_INPUT = 32 << 20


def commands() -> list[Command]:
    return [_hook(name) for name in _NAMES]


def _hook(name: str) -> Command:
    async def hook(caller: Caller) -> Result:
        """Answer one of Claude Code's hooks. Zero's plugin runs this; you never need to."""
        if caller.interactive:
            raise InvalidInput(f"`zero {name}` is for Claude Code's hooks.", "See `zero help`.")
        try:
            event = json.loads(await caller.read("-", _LARGEST_INPUT))
        except (ValueError, RecursionError):
            event = None
        if not isinstance(event, dict):
            raise InvalidInput("Standard input is not the JSON object that a hook is given.")
        agent = terminals.get(caller.inside.id) if caller.inside else None
        pid = caller.env.get("CLAUDE_PID", "")
        reply = await agent.hook(name, event, pid) if agent else None
        return Result(reply or {}, json.dumps(reply) if reply else "")

    return command(name, Effect.WRITE, hidden=True, harmless=False)(hook)
