"""The authors who were trusted with `zero answer CARD --always`."""

from typing import Annotated

from zero_hub.api import (
    Argument,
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
def list_(clock: Clock, authors: TrustedAuthors) -> Result:
    """List the authors whom you have trusted from a card, and where."""
    rows = [
        (each.author, each.scope, f"{format_duration(clock.now() - each.since)} ago")
        for each in authors.all()
    ]
    none = "Nobody. `zero answer CARD --always` on held text trusts its author."
    table = columns([("AUTHOR", "IN", "SINCE"), *rows])
    return Result({"trusted": authors.all()}, table if rows else none)


@command("trusted remove")
def remove(
    store: Store,
    authors: TrustedAuthors,
    author: Annotated[str, Argument(help="As `zero trusted` lists them.")],
    scope: Annotated[
        str | None, Option("--in", metavar="PLACE", help="Only there. Default: everywhere.")
    ] = None,
) -> Result:
    """Stop trusting an author. What they write from now on is held again."""
    found = [
        each
        for each in authors.all()
        if each.author.casefold() == author.casefold() and scope in (None, each.scope)
    ]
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
