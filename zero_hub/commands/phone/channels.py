"""Listing, testing and turning off the channels. Each plugin declares its own `phone NAME`."""

from typing import Annotated

from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    NotFound,
    Result,
    columns,
    command,
    one_line,
)
from zero_hub.notifications.channels import Channels
from zero_hub.notifications.delivery import NoticeSender
from zero_hub.notifications.outbox import Stage
from zero_hub.notifications.routes import Route

ChannelName = Annotated[str | None, Argument(metavar="CHANNEL", help="Default: all that are on.")]


@command("phone", Effect.READ)
def phone(channels: Channels, delivery: NoticeSender) -> Result:
    """List the channels that can bring cards to your phone, and their health."""
    rows, table = [], []
    for route in channels.routes.channels():
        paired = channels.pairings.get(route.name)
        state = "off" if paired is None else "on" if paired.address else "pairing"
        quiet = state == "on" and delivery.is_quiet(route)
        waiting = sum(entry.stage is Stage.WAITING for entry in channels.outbox.of(route))
        rows.append(
            {
                "name": route.name,
                "state": state,
                "quiet": quiet,
                "waiting": waiting,
                "trouble": route.trouble,
            }
        )
        health = route.trouble or ("quiet hours" if quiet else "ok")
        if paired is None:
            health = f"`zero phone {route.name}` sets it up"
        table.append((route.name, state, str(waiting), health))
    return Result({"channels": rows}, columns([("CHANNEL", "STATE", "WAITING", "HEALTH"), *table]))


@command("phone test")
async def send_test(caller: Caller, channels: Channels, name: ChannelName = None) -> Result:
    """Send a test card, in quiet hours too. With --json it does not wait for the service."""
    routes = [route for route in _named(channels, name) if route in channels.pairings.paired()]
    if not routes:
        raise InvalidInput(
            f"{name or 'No channel'} is {'not ' if name else ''}set up.",
            f"Run `zero phone {name}`." if name else "`zero phone` lists the channels.",
        )
    entries = [channels.test(route) for route in routes]
    if not caller.json:
        for route, entry in zip(routes, entries, strict=True):
            await channels.wait_until_sent(route, entry)
    names = [route.name for route in routes]
    return Result({"channels": names}, f"Sent a test card to {', '.join(names)}.")


@command("phone off")
def off(channels: Channels, name: ChannelName = None) -> Result:
    """Stop sending to your phone, and revoke its pairing and every button that it has."""
    routes = [route for route in _named(channels, name) if channels.pairings.get(route.name)]
    for route in routes:
        channels.turn_off(route)
    names = [route.name for route in routes]
    text = f"Turned off {', '.join(names)}." if names else "There was nothing to turn off."
    return Result({"channels": names}, text)


def _named(channels: Channels, name: str | None) -> list[Route]:
    routes = [route for route in channels.routes.channels() if name in (None, route.name)]
    if name is not None and not routes:
        raise NotFound(f"There is no channel {one_line(name, 60)!r}.", "`zero phone` lists them.")
    return routes
