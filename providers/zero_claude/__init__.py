"""Runs the person's own Claude Code, over its stream-json protocol."""

from collections.abc import Sequence

from zero_hub.api import Agent, Context, Host, Launch, Model, Program, Provider, hookimpl


class Claude(Provider):
    name = "claude"
    command = ("claude",)
    install = "Install it with `npm install -g @anthropic-ai/claude-code`."

    async def start(self, launch: Launch, host: Host, ctx: Context) -> Agent:
        from zero_claude.agent import start

        return await start(launch, host, ctx)

    async def check(self, program: Program, ctx: Context) -> str:
        from zero_claude.account import check

        return await check(program)

    async def models(self, program: Program, ctx: Context) -> Sequence[Model]:
        from zero_claude.account import models

        return await models(program)


@hookimpl
def zero_providers() -> list[Provider]:
    return [Claude()]
