"""`zero pad`: notes that the person and every task share. The rest is imported on first use."""

from typing import TYPE_CHECKING, Annotated

from zero_hub.api import (
    Argument,
    Caller,
    Command,
    Context,
    Effect,
    Option,
    Result,
    command,
    hookimpl,
)

if TYPE_CHECKING:
    from zero_pad.handlers import PadHandlers

Name = Annotated[str, Argument(help="A scratchpad's name. Slashes make folders: plans/parser.")]
Archived = Annotated[bool, Option("--archived", help="Look at the archived ones instead.")]


def _handlers(caller: Caller, ctx: Context) -> "PadHandlers":
    from zero_pad.handlers import PadHandlers

    return PadHandlers(caller, ctx)


@command("pad list", Effect.READ, tool=True)
def list_(
    caller: Caller,
    ctx: Context,
    folder: Annotated[str, Argument(help="Only those in this folder.")] = "",
    archived: Archived = False,
) -> Result:
    """List the scratchpads: notes that the person and every task share."""
    return _handlers(caller, ctx).list(folder, archived=archived)


@command("pad read", Effect.READ, tool=True)
def read(
    caller: Caller,
    ctx: Context,
    name: Name,
    start: Annotated[int, Option("--from", min=1, help="The first line to print.")] = 1,
    lines: Annotated[int | None, Option(min=1, help="How many lines to print.")] = None,
    revision: Annotated[int | None, Option(help="An earlier revision.")] = None,
) -> Result:
    """Print a scratchpad."""
    return _handlers(caller, ctx).read(name, start, lines, revision)


@command("pad write", Effect.WRITE, tool=True, tool_omits=["--file"], resumable=True)
async def write(
    caller: Caller,
    ctx: Context,
    name: Name,
    text: Annotated[str | None, Argument(help="What it should say.")] = None,
    file: Annotated[
        str | None, Option(metavar="PATH", help="Take the text from a file; - is standard input.")
    ] = None,
    append: Annotated[bool, Option("--append", help="Add to its end, on a new line.")] = False,
    if_revision: Annotated[
        int | None, Option(min=0, help="Only if it is still at this revision; 0 if it is new.")
    ] = None,
) -> Result:
    """Make a scratchpad, replace its text or add to it."""
    return await _handlers(caller, ctx).write(name, text, file, if_revision, append=append)


@command("pad edit", Effect.WRITE, tool=True, resumable=True)
def edit(
    caller: Caller,
    ctx: Context,
    name: Name,
    old: Annotated[str, Argument(help="Text that occurs exactly once.")],
    new: Annotated[str, Argument(help="What to put in its place.")],
) -> Result:
    """Replace one passage of a scratchpad, leaving what others wrote meanwhile."""
    return _handlers(caller, ctx).edit(name, old, new)


@command("pad search", Effect.READ, tool=True)
def search(
    caller: Caller,
    ctx: Context,
    words: Annotated[list[str], Argument(help="Words or parts of words, in any letter case.")],
    archived: Archived = False,
) -> Result:
    """Find the scratchpads that have all of these words, and print the lines."""
    return _handlers(caller, ctx).search(" ".join(words), archived=archived)


@command("pad move", Effect.WRITE, tool=True)
def move(
    caller: Caller,
    ctx: Context,
    name: Annotated[str, Argument(help="A scratchpad, or a folder of them.")],
    to: Annotated[str, Argument(help="Its new name, or with / at the end a folder to go into.")],
) -> Result:
    """Rename a scratchpad or a folder, or move it into a folder."""
    return _handlers(caller, ctx).move(name, to)


@command("pad archive", Effect.WRITE, tool=True)
def archive(
    caller: Caller,
    ctx: Context,
    name: Name,
    undo: Annotated[bool, Option("--undo", help="Bring it back.")] = False,
) -> Result:
    """Archive a scratchpad, which hides it from lists and searches."""
    return _handlers(caller, ctx).archive(name, archived=not undo)


@command("pad delete")
def delete(caller: Caller, ctx: Context, name: Name) -> Result:
    """Delete a scratchpad and its revisions for good."""
    return _handlers(caller, ctx).delete(name)


@hookimpl
def zero_commands() -> list[Command]:
    return [list_, read, write, edit, search, move, archive, delete]


@hookimpl
def zero_instructions() -> list[str]:
    return ["`zero pad` has notes that your person and all tasks share."]
