"""The check on a tool call from an agent that is not a task.

Its MCP server runs outside its sandbox, and the hub would otherwise take it for the person.
"""

from collections.abc import Mapping

from zero_hub.api import Command, Effect


def reaches_out(command: Command, values: Mapping[str, object]) -> bool:
    """Whether the call starts, posts or changes something beyond the caller's own asks and pads."""
    names_a_task = bool(values.get("task") or values.get("session") or values.get("names"))
    return command.effect is not Effect.READ and (names_a_task or not command.harmless)
