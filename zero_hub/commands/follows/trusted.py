"""The authors and folders that the person has trusted on a card."""

from typing import Annotated

from zero_hub.agents.folder_trust import FolderAnswers
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    NotFound,
    Option,
    Result,
    columns,
    command,
    format_duration,
    one_line,
)
from zero_hub.clock import Clock
from zero_hub.follows.trusted_authors import TrustedAuthors
from zero_hub.store.database import Store


@command("trusted", Effect.READ)
def list_(clock: Clock, authors: TrustedAuthors, folders: FolderAnswers) -> Result:
    """List the authors whom you have trusted from a card, and your answers about folders."""
    rows = [
        (each.author, each.scope, f"{format_duration(clock.now() - each.since)} ago")
        for each in authors.all()
    ]
    none = "Nobody. `zero answer CARD --always` on held text trusts its author."
    table = columns([("AUTHOR", "IN", "SINCE"), *rows])
    answers = [(each.folder, "yes" if each.trusted else "no") for each in folders.all()]
    tables = [table] if rows else []
    tables += [columns([("FOLDER", "TRUSTED"), *answers])] if answers else []
    return Result({"trusted": authors.all(), "folders": folders.all()}, "\n\n".join(tables) or none)


@command("trusted remove")
def remove(
    caller: Caller,
    store: Store,
    folders: FolderAnswers,
    authors: TrustedAuthors,
    author: Annotated[str, Argument(help="An author or a folder, as `zero trusted` lists it.")],
    scope: Annotated[
        str | None, Option("--in", metavar="PLACE", help="Only there. Default: everywhere.")
    ] = None,
) -> Result:
    """Stop trusting an author, or forget your answer about a folder.

    What the author writes from now on is held again. The folder gets a new card at its next turn.
    """
    found = [
        each
        for each in authors.all()
        if each.author.casefold() == author.casefold() and scope in (None, each.scope)
    ]
    if not found and (answer := folders.get(str(caller.path(author).resolve()))):
        folders.remove(answer.folder)
        return Result({"removed": [answer]}, f"You will be asked about {answer.folder} again.")
    if not found:
        where = f" in {one_line(scope, 100)}" if scope else ""
        raise NotFound(
            f"You have not trusted {one_line(author, 80)!r}{where} from a card.",
            "`zero trusted` lists whom you have.",
        )
    with store.transaction():
        for each in found:
            authors.drop(each)
    places = ", ".join(each.scope for each in found)
    return Result({"removed": found}, f"{found[0].author} is no longer trusted in {places}.")
