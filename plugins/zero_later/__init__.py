"""`zero later`: work that is saved for another day. The rest is imported on first use."""

from typing import Annotated

from zero_hub.api import (
    Argument,
    Caller,
    Command,
    Context,
    Effect,
    Option,
    Result,
    WindowPage,
    command,
    hookimpl,
)
from zero_later.page import PAGE, load_handlers

Id = Annotated[str, Argument(metavar="ID", help="An item's id, such as l_12.")]
File = Annotated[
    str | None, Option(metavar="PATH", help="The full write-up; - reads standard input.")
]
Links = Annotated[list[str] | None, Option(metavar="URL", help="A link to add.")]
Files = Annotated[list[str] | None, Option(metavar="FILE", help="A file to keep a copy of.")]


@command("later save", Effect.WRITE, resumable=True)
async def save(
    caller: Caller,
    ctx: Context,
    note: Annotated[str, Argument(help="A short headline.")],
    asked: Annotated[bool, Option("--asked", help="The person asked for it to be saved.")] = False,
    file: File = None,
    link: Links = None,
    attach: Files = None,
) -> Result:
    """Save work to Later.

    An agent's item is a suggestion without --asked. A task has at most 3 open ones, and each goes
    away after a week unless the person keeps it.
    """
    return await load_handlers(caller, ctx).save(note, file, link or [], attach or [], asked=asked)


@command("later list", Effect.READ)
def list_(
    caller: Caller,
    ctx: Context,
    words: Annotated[list[str] | None, Argument(help="Only items with all of these.")] = None,
    everything: Annotated[bool, Option("--all", help="Also items that are done.")] = False,
) -> Result:
    """List saved items, or those with these words. A search also finds items that are done."""
    return load_handlers(caller, ctx).list(" ".join(words or ()), everything=everything)


@command("later view", Effect.READ)
def view(
    caller: Caller,
    ctx: Context,
    item: Id,
    version: Annotated[int | None, Option(help="An earlier version, counting from 1.")] = None,
) -> Result:
    """Print an item in full."""
    return load_handlers(caller, ctx).view(item, version)


@command("later edit", Effect.WRITE, resumable=True)
async def edit(
    caller: Caller,
    ctx: Context,
    item: Id,
    note: Annotated[str | None, Option(help="A new headline.")] = None,
    file: File = None,
    link: Links = None,
    attach: Files = None,
    remove: Annotated[
        list[str] | None, Option(metavar="URL|NAME", help="A link or attachment to take off.")
    ] = None,
) -> Result:
    """Change an item. Its earlier versions are kept."""
    return await load_handlers(caller, ctx).edit(
        item, note, file, link or [], attach or [], remove or []
    )


@command("later done", Effect.WRITE)
def done(caller: Caller, ctx: Context, item: Id) -> Result:
    """Mark an item done."""
    return load_handlers(caller, ctx).mark(item, done=True)


@command("later open", Effect.WRITE)
def open_(caller: Caller, ctx: Context, item: Id) -> Result:
    """Mark an item open again."""
    return load_handlers(caller, ctx).mark(item, done=False)


@command("later keep")
def keep(caller: Caller, ctx: Context, item: Id) -> Result:
    """Keep an agent's suggestion, so that it does not go away."""
    return load_handlers(caller, ctx).keep(item)


@command("later delete", Effect.WRITE)
async def delete(caller: Caller, ctx: Context, item: Id) -> Result:
    """Delete an item, with its versions and attachments."""
    return await load_handlers(caller, ctx).delete(item)


@hookimpl
def zero_commands() -> list[Command]:
    return [save, list_, view, edit, done, open_, keep, delete]


@hookimpl
def zero_instructions() -> list[str]:
    return [
        '`zero later save "headline"` suggests work for another day; '
        "add `--asked` if your person asked."
    ]


@hookimpl
def zero_pages() -> list[WindowPage]:
    return [PAGE]
