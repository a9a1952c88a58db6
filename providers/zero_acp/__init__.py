"""Runs any agent that speaks the Agent Client Protocol, and Gemini CLI by name."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from zero_hub.api import Context, Permission, hookimpl
from zero_hub.api.agents import (
    Agent,
    Capabilities,
    FolderPrograms,
    Host,
    Launch,
    Model,
    Program,
    Project,
    Provider,
)

if TYPE_CHECKING:
    from zero_acp.agent import AcpAgent
    from zero_acp.session import Offer

_OFFERS_KEPT = 8


class Acp(Provider):
    name = "acp"
    permissions: tuple[Permission, ...] = (Permission.UNRESTRICTED,)

    def __init__(self) -> None:
        self._offers: list[tuple[Program, Offer]] = []
        """What the latest checks found, newest first, since asking an agent takes seconds."""

    async def start(self, launch: Launch, host: Host, ctx: Context) -> Agent:
        return await self._agent().start(launch, host, ctx)

    async def check(self, program: Program, ctx: Context) -> str:
        self._offers = [each for each in self._offers if each[0] != program]
        return (await self._offer(program, ctx)).summary()

    async def negotiate(self, program: Program, ctx: Context) -> Capabilities:
        return (await self._offer(program, ctx)).capabilities()

    async def permission_note(
        self, program: Program, permission: Permission, model: str | None, ctx: Context
    ) -> str:
        return (await self._offer(program, ctx)).permission_note(permission)

    async def models(self, program: Program, ctx: Context) -> Sequence[Model]:
        return (await self._offer(program, ctx)).models()

    def folder_programs(self, project: Project, program: Program) -> FolderPrograms:
        from zero_acp.trust import of_any_agent

        return of_any_agent(project, program)

    def _agent(self) -> type["AcpAgent"]:
        from zero_acp.agent import AcpAgent

        return AcpAgent

    async def _offer(self, program: Program, ctx: Context) -> "Offer":
        for checked, offer in self._offers:
            if checked == program:
                return offer
        offer = await self._agent().probe(program, ctx)
        self._offers = [(program, offer), *self._offers][:_OFFERS_KEPT]
        return offer


class Gemini(Acp):
    name = "gemini"
    command = ("gemini",)
    install = "Install it with `npm install -g @google/gemini-cli`."
    permissions = tuple(Permission)
    vendors = ("google",)

    def folder_programs(self, project: Project, program: Program) -> FolderPrograms:
        from zero_acp.trust import of_gemini

        return of_gemini(project, program)

    def _agent(self) -> type["AcpAgent"]:
        from zero_acp.gemini import GeminiAgent

        return GeminiAgent


@hookimpl
def zero_providers() -> list[Provider]:
    return [Acp(), Gemini()]
