"""Runs the person's own Claude Code, over its stream-json protocol."""

from collections.abc import Sequence

from zero_claude import hooks
from zero_hub.api import Command, Context, Permission, Service, hookimpl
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
)

_MARKETPLACE = "marketplace"


class Claude(Provider):
    name = "claude"
    command = ("claude",)
    install = "Install it with `npm install -g @anthropic-ai/claude-code`."
    tuning = ("steps",)
    vendors = ("anthropic",)
    forks = True
    forks_elsewhere = True
    terminal = True
    reports_cost = "call"
    reports_cost_in_terminal = False

    async def start(self, launch: Launch, host: Host, ctx: Context) -> Agent:
        from zero_claude.account import version

        await version(launch.program)
        if launch.terminal:
            from zero_claude.terminal_agent import TerminalAgent

            hooks.terminals[launch.task] = agent = TerminalAgent(launch, host)
            await agent.start()
            return agent
        from zero_claude.agent import start

        return await start(launch, host, ctx)

    def refusal(self, profile: Profile) -> str:
        return ""

    async def check(self, program: Program, ctx: Context) -> str:
        from zero_claude.account import check

        return await check(program)

    def folder_programs(self, project: Project, program: Program) -> FolderPrograms:
        from zero_claude.trust import folder_programs

        return folder_programs(project, program)

    async def permission_note(
        self, program: Program, permission: Permission, model: str | None, ctx: Context
    ) -> str:
        from zero_claude.account import auto_note

        return await auto_note(program, model) if permission is Permission.AUTO else ""

    async def models(self, program: Program, ctx: Context) -> Sequence[Model]:
        from zero_claude.account import models

        return await models(program)

    async def outside(self, session: str, program: Program, ctx: Context) -> Outside | None:
        from zero_claude.history import outside

        return await outside(session, program)

    async def set_up(self, program: Program, server: Program, ctx: Context) -> str:
        from zero_claude.plugin_setup import install

        return await install(program, server, ctx.folder / _MARKETPLACE)

    async def remove_setup(self, program: Program, server: Program, ctx: Context) -> str:
        from zero_claude.plugin_setup import uninstall

        return await uninstall(program)


async def _update_plugin(ctx: Context) -> None:
    if (ctx.folder / _MARKETPLACE).exists():
        from zero_claude.plugin_setup import write

        write(ctx.folder / _MARKETPLACE)


@hookimpl
def zero_commands() -> list[Command]:
    return [hooks.hook_command(name) for name in hooks.NAMES]


@hookimpl
def zero_services() -> list[Service]:
    return [_update_plugin]


@hookimpl
def zero_providers() -> list[Provider]:
    return [Claude()]
