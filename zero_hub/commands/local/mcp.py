"""The declaration of `zero mcp`, for the help. Plain `zero mcp` never gets as far as this."""

from zero_hub.api import Command, Effect, InvalidInput, Result, command, hookimpl


@command("mcp", Effect.READ)
def mcp() -> Result:
    """Run Zero's MCP server on standard input and output.

    Its tools are `zero` commands, for agents whose sandbox keeps `zero` from the hub. `zero setup`
    adds it to the agents that you start. Tasks get it by themselves, with a shorter list.
    """
    raise InvalidInput("`zero mcp` takes no options: its output is the protocol.")


@hookimpl
def zero_commands() -> list[Command]:
    return [mcp]
