"""Runs the person's own Codex, over its app-server protocol."""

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


class Codex(Provider):
    name = "codex"
    command = ("codex",)
    install = "Install it with `npm install -g @openai/codex`."
    sandboxed = True
    terminal = True
    reports_cost = "call"
    vendors = ("openai",)
    forks = True
    forks_elsewhere = True

    async def start(self, launch: Launch, host: Host, ctx: Context) -> Agent:
        if launch.terminal:
            from zero_codex.terminal import start
        else:
            from zero_codex.agent import start

        return await start(launch, host, ctx)

    def refusal(self, profile: Profile) -> str:
        from zero_codex.profile_rules import refusal

        return refusal(profile)

    async def check(self, program: Program, ctx: Context) -> str:
        from zero_codex.account import check

        return await check(program)

    def folder_programs(self, project: Project, program: Program) -> FolderPrograms:
        from zero_codex.trust import folder_programs

        return folder_programs(project, program)

    async def models(self, program: Program, ctx: Context) -> Sequence[Model]:
        from zero_codex.account import models

        return await models(program)

    async def outside(self, session: str, program: Program, ctx: Context) -> Outside | None:
        from zero_codex.history import outside

        return await outside(session, program)

    def server_entry(self, program: Program, server: Program) -> ServerEntry:
        from zero_codex.mcp_setup import CodexServerEntry

        return CodexServerEntry(program, server)


@hookimpl
def zero_providers() -> list[Provider]:
    return [Codex()]
