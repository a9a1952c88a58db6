"""Runs the person's own OpenCode, over the HTTP server of `opencode serve`."""

from collections.abc import Sequence

from zero_hub.api import Context, hookimpl
from zero_hub.api.agents import (
    Agent,
    FolderPrograms,
    Host,
    Launch,
    Model,
    Outside,
    Profile,
    Program,
    Project,
    Provider,
    ServerEntry,
)


class OpenCode(Provider):
    name = "opencode"
    command = ("opencode",)
    install = "Install it with `npm install -g opencode-ai`."
    terminal = True
    reports_cost = "call"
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

    def folder_programs(self, project: Project, program: Program) -> FolderPrograms:
        from zero_opencode.trust import folder_programs

        return folder_programs(project, program)

    async def models(self, program: Program, ctx: Context) -> Sequence[Model]:
        from zero_opencode.account import models

        return await models(program)

    async def outside(self, session: str, program: Program, ctx: Context) -> Outside | None:
        from zero_opencode.history import outside

        return await outside(session, program)

    def server_entry(self, program: Program, server: Program) -> ServerEntry:
        from zero_opencode.mcp_setup import OpenCodeServerEntry

        return OpenCodeServerEntry(program, server)


@hookimpl
def zero_providers() -> list[Provider]:
    return [OpenCode()]
