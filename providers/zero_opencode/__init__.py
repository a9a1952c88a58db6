"""Runs the person's own OpenCode, over the HTTP server of `opencode serve`."""

from collections.abc import Sequence

from zero_hub.api import Agent, Context, Host, Launch, Model, Profile, Program, Provider, hookimpl


class OpenCode(Provider):
    name = "opencode"
    command = ("opencode",)
    install = "Install it with `npm install -g opencode-ai`."
    tuning = ("temperature", "top_p", "steps", "options")
    vendors = ("*",)
    forks = True

    async def start(self, launch: Launch, host: Host, ctx: Context) -> Agent:
        from zero_opencode.agent import start

        return await start(launch, host, ctx)

    def refusal(self, profile: Profile) -> str:
        return ""

    async def check(self, program: Program, ctx: Context) -> str:
        from zero_opencode.account import check

        return await check(program)

    async def models(self, program: Program, ctx: Context) -> Sequence[Model]:
        from zero_opencode.account import models

        return await models(program)


@hookimpl
def zero_providers() -> list[Provider]:
    return [OpenCode()]
