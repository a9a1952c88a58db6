"""Teams over NATS: hints that every hub hears, and pools of machines that take tasks.

Until `nats.url` is set, nothing but this module and its settings is imported.
"""

from importlib.util import find_spec
from typing import Annotated

from zero_hub.api import (
    Argument,
    Batch,
    Caller,
    Command,
    Context,
    Effect,
    ItemClaims,
    ItemProgress,
    Option,
    Permission,
    Result,
    Secret,
    Service,
    Settings,
    Source,
    Trouble,
    command,
    hookimpl,
)
from zero_nats.settings import NatsSettings

JobId = Annotated[str, Argument(metavar="ID", help="As `zero spawn --pool` printed it.")]


@command("pool spawn", Effect.RUN, stands_in_for="spawn --pool", resumable=True)
async def spawn(
    caller: Caller,
    ctx: Context,
    pool: Annotated[str, Option(metavar="NAME", help="Have a machine of this pool run it.")],
    text: Annotated[str, Argument(help="What the task is to do.")] = "",
    brief: Annotated[
        str | None,
        Option("--brief", "--prompt-file", metavar="FILE", help="Add this file's text, or -."),
    ] = None,
    label: Annotated[str | None, Option(help="The task's name.")] = None,
    ticket: Annotated[str | None, Option(metavar="ID", help="The ticket that it is about.")] = None,
    profile: Annotated[str | None, Option(metavar="NAME", help="One of that machine's.")] = None,
    provider: Annotated[str | None, Option(metavar="NAME", help="One of that machine's.")] = None,
    model: Annotated[str | None, Option(help="The model, as the provider names it.")] = None,
    effort: Annotated[str | None, Option(help="The reasoning effort, such as low or high.")] = None,
    permissions: Annotated[
        Permission | None, Option(help="At most this. The machine's own ceiling also holds.")
    ] = None,
) -> Result:
    """Queue a task for a pool of machines, and print the job's id. A task is told how it ended."""
    _require_team(ctx)
    from zero_nats import jobs, producer

    choices = jobs.SpawnOptions(label, ticket, profile, provider, model, effort)
    return await producer.spawn(caller, ctx, pool, text, brief, choices, permissions)


@command("pool list", Effect.READ)
async def list_(ctx: Context) -> Result:
    """List the latest jobs that this hub sent to pools, and where each is."""
    _require_team(ctx)
    from zero_nats import status

    return await status.recent(ctx)


@command("pool show", Effect.READ)
async def show(
    caller: Caller,
    ctx: Context,
    job: JobId,
    wait: Annotated[bool, Option("--wait", help="Wait until it has ended.")] = False,
) -> Result:
    """Print which computer has a job, and how it ended."""
    _require_team(ctx)
    from zero_nats import status

    return await status.show(caller, ctx, job, wait=wait)


@command("pool cancel", Effect.WRITE)
async def cancel(caller: Caller, ctx: Context, job: JobId) -> Result:
    """Cancel a job that no machine has taken, or give up one whose machine is silent."""
    _require_team(ctx)
    from zero_nats import producer

    return await producer.cancel(caller, ctx, job)


@command("team", Effect.READ)
async def team(ctx: Context) -> Result:
    """Check the team's NATS server, and list its pools."""
    _require_team(ctx)
    from zero_nats import status

    return await status.team(ctx)


class PoolJobSource(Source):
    """Tells a task what became of a job."""

    name = "pool"

    def claim(self, target: str) -> str | None:
        return target if target.startswith("pool:p_") else None

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        _require_team(ctx)
        from zero_nats import status

        return await status.poll(ctx, topic, cursor)


class PoolItemClaims(ItemClaims):
    async def holder(self, pool: str, key: str, ctx: Context) -> str | None:
        _require_team(ctx)
        from zero_nats import claims

        return await claims.other_holder(ctx, pool, key, take=False)

    async def take(self, pool: str, key: str, ctx: Context) -> str | None:
        _require_team(ctx)
        from zero_nats import claims

        return await claims.other_holder(ctx, pool, key, take=True)

    async def report(self, pool: str, key: str, ctx: Context, *, finished: bool) -> None:
        _require_team(ctx)
        from zero_nats import claims

        await claims.report(ctx, pool, key, finished=finished)

    async def progress(self, pool: str, key: str, ctx: Context) -> ItemProgress:
        _require_team(ctx)
        from zero_nats import claims

        return await claims.progress(ctx, pool, key)

    async def take_over(self, pool: str, key: str, holder: str, ctx: Context) -> str | None:
        _require_team(ctx)
        from zero_nats import claims

        return await claims.other_holder(ctx, pool, key, take=True, instead_of=holder)


async def serve(ctx: Context) -> None:
    if not ctx.settings(NatsSettings).urls:
        return
    try:
        _require_team(ctx)
    except Trouble as trouble:
        ctx.log.warning("%s", trouble)
        return
    from zero_nats import service

    await service.run(ctx)


def _require_team(ctx: Context) -> None:
    if not (find_spec("nats") and find_spec("nkeys")):
        raise Trouble(
            "Teams need the NATS client, which is not installed.",
            "Install Zero Hub with its extra, as `zero-hub[nats]`, then run `zero hub restart`.",
        )
    if not ctx.settings(NatsSettings).urls:
        raise Trouble(
            "This hub is in no team.",
            "Name its server: `zero config set nats.url tls://HOST:4222`.",
        )


@hookimpl
def zero_commands() -> list[Command]:
    return [spawn, list_, show, cancel, team]


@hookimpl
def zero_sources() -> list[Source]:
    return [PoolJobSource()]


@hookimpl
def zero_item_claims() -> list[ItemClaims]:
    return [PoolItemClaims()]


@hookimpl
def zero_services() -> list[Service]:
    return [serve]


@hookimpl
def zero_secrets() -> list[Secret]:
    guide = "The NATS server's token, or the password of `nats.user`."
    return [Secret("nats", ["NATS_TOKEN"], guide)]


@hookimpl
def zero_settings() -> type[Settings]:
    return NatsSettings
