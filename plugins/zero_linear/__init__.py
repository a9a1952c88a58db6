"""Follows Linear issues, and prints one for an agent to read. The rest is imported on first use."""

from typing import Annotated

from zero_hub.api import (
    Argument,
    Batch,
    Caller,
    Command,
    Context,
    Doings,
    Effect,
    Event,
    Option,
    Posted,
    QuoteOption,
    Result,
    Secret,
    Settings,
    Source,
    command,
    hookimpl,
)
from zero_linear.links import parse
from zero_linear.settings import LinearSettings
from zero_linear.team_targets import parse_team

_GUIDE = (
    "In Linear, open Settings, then Security & access, and make a personal API key. It needs "
    "Read, and for `zero reply` Write."
)
_WORKSPACE = {"workspace": ("NAME", "The Linear workspace that has it.")}
_QUOTE = QuoteOption("linear", "ISSUE", "Quote this Linear issue.", "Linear issue", _WORKSPACE)


class Linear(Source):
    interval = 30.0
    example = "linear:ENG-123"

    def claim(self, target: str) -> str | None:
        if team := parse_team(target):
            return team.topic
        found = parse(target, bare=False)
        return f"linear:{found[0]}" if found else None

    async def resolve(self, target: str, caller: Caller, ctx: Context) -> str | None:
        # Other trackers' issues look the same, so `ENG-123` is ours only once there is a key.
        if found := parse(target, bare=bool(ctx.secret("linear"))):
            from zero_linear.source import resolve

            return await resolve(*found, ctx)
        return self.claim(target)

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        from zero_linear.source import poll

        self.interval = ctx.settings(LinearSettings).poll_seconds
        return await poll(topic, cursor, ctx)

    async def reply(
        self, topic: str, event: Event, text: str, ctx: Context, *, resolve: bool = False
    ) -> Posted:
        from zero_linear.source import reply

        return await reply(event, text, ctx, resolve=resolve)

    async def made_by(self, event: Event, doings: Doings, ctx: Context) -> bool | None:
        from zero_linear.source import made_by

        return made_by(event, doings)


@command("linear show", Effect.READ, quote_option=_QUOTE)
async def show(
    caller: Caller,
    ctx: Context,
    issue: Annotated[str, Argument(metavar="ID", help="An identifier like ENG-123, id or link.")],
    workspace: Annotated[
        str, Option(metavar="NAME", help="The workspace that it must be in: id, name or URL key.")
    ] = "",
) -> Result:
    """Print a Linear issue as Markdown: its facts, description, links and comments."""
    from zero_linear.show_issue import show

    return await show(issue, workspace, caller, ctx)


async def _check(key: str, ctx: Context) -> str:
    from zero_linear.graphql import VIEWER, execute

    data = await execute(VIEWER, {}, ctx, key)
    return f"It is {data['viewer']['name']}'s, in {data['organization']['name']}."


@hookimpl
def zero_sources() -> list[Source]:
    return [Linear()]


@hookimpl
def zero_commands() -> list[Command]:
    return [show]


@hookimpl
def zero_secrets() -> list[Secret]:
    return [Secret("linear", ["LINEAR_API_KEY"], _GUIDE, _check)]


@hookimpl
def zero_settings() -> type[Settings]:
    return LinearSettings
