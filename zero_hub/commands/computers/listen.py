"""Letting other computers use this hub."""

import os
import socket
from typing import Annotated

import msgspec

from zero_hub import limits
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    NotAllowed,
    Option,
    Result,
    ZeroError,
    columns,
    command,
    format_duration,
)
from zero_hub.cli.caller import BaseCaller
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.mailbox.text_checks import check_line
from zero_hub.operations.task_factory import check_folder
from zero_hub.remote.clients import Clients
from zero_hub.remote.port import RemotePort
from zero_hub.remote.roots import Roots

ClientName = Annotated[str, Argument(metavar="NAME", help="Your name for the other computer.")]


@command("hub listen")
async def listen(
    caller: Caller,
    config: Config,
    remote_port: RemotePort,
    host: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="0.0.0.0 for every network. At first, 127.0.0.1."),
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="0 picks a free one. At first, 7433.")
    ] = None,
    root: Annotated[
        list[str] | None,
        Option(metavar="FOLDER", help="Also let tasks start in and under this, beside workspaces."),
    ] = None,
    certificate: Annotated[
        str | None, Option(metavar="FILE", help="Your own, as PEM. Default: the hub makes one.")
    ] = None,
    key: Annotated[str | None, Option(metavar="FILE", help="That certificate's key.")] = None,
    plain: Annotated[
        bool | None, Option("--plain/--tls", help="No TLS, for a proxy on this machine.")
    ] = None,
    off: Annotated[bool, Option("--off", help="Close the port. Pairings stay.")] = False,
) -> Result:
    """Let paired computers use this hub, now and after each start. What is not given stays."""
    only_here(caller)
    now = config.core.remote
    added = [check_folder(caller.path(each)) for each in root or ()]
    given = {
        "listen": not off,
        "host": host and host.strip("[]"),
        "port": port,
        "roots": tuple(dict.fromkeys([*now.roots, *added])),
        "certificate": certificate and str(caller.path(certificate)),
        "key": key and str(caller.path(key)),
        "plain": plain,
    }
    if host == "":
        raise InvalidInput("--host is empty.", "Give an address, or 0.0.0.0 for every network.")
    changes = {name: value for name, value in given.items() if value is not None}
    await remote_port.change(msgspec.structs.replace(now, **changes))
    if off:
        return Result({"listening": False}, "The hub is not listening for other computers.")
    url, local_only = _url(config, remote_port)
    warning = "Only this machine can reach that address. For others, give --host."
    return Result(
        {"listening": True, "url": url, "fingerprint": remote_port.fingerprint or None},
        f"Listening at {url}. Let a computer in with `zero hub pair NAME`.",
        warnings=[warning] if local_only else [],
    )


@command("hub pair")
def pair(
    caller: BaseCaller,
    config: Config,
    remote_port: RemotePort,
    clients: Clients,
    name: ClientName,
    pin: Annotated[
        bool, Option("--pin", help="Pin your own certificate too, if no authority vouches for it.")
    ] = False,
) -> Result:
    """Pair another computer: make its token, and print it once. It gives all of your rights."""
    from zero_hub.relay.computers import pinned

    only_here(caller)
    url, _ = _url(config, remote_port)
    name = check_line(name, limits.LABEL_CHARACTERS, "name")
    token = clients.pair(name)
    # An authority's certificate is renewed every few months, and a pin would then break.
    if remote_port.fingerprint and (pin or not config.core.remote.certificate):
        token = pinned(token, remote_port.fingerprint)
    # A retry's result is stored, and the store holds no token.
    shown = f"The token for {name} was shown once. For another, revoke it and pair again."
    caller.keep(Result({"name": name, "url": url, "token": None}, warnings=[shown]))
    here = socket.gethostname().partition(".")[0]
    return Result(
        {"name": name, "url": url, "token": token},
        f"On {name}, run this:\n\n  zero computer add {here} {url}\n\n"
        f"and paste this token, which is not shown again:\n\n  {token}",
    )


@command("hub clients")
def list_clients(clock: Clock, clients: Clients) -> Result:
    """List the computers that may use this hub."""

    def ago(when: float | None) -> str:
        return "never" if when is None else f"{format_duration(clock.now() - when)} ago"

    found = clients.all()
    rows = [(each.name, ago(each.paired_at), ago(each.seen_at)) for each in found]
    data = [{"name": c.name, "pairedAt": c.paired_at, "seenAt": c.seen_at} for c in found]
    table = columns([("NAME", "PAIRED", "LAST CALL"), *rows])
    none = "No computer may use this hub. `zero hub pair NAME` lets one."
    return Result({"clients": data}, table if rows else none)


@command("hub revoke")
def revoke(clients: Clients, name: ClientName) -> Result:
    """Revoke a computer's token, and end its calls in progress."""
    clients.revoke(name)
    return Result({"name": name, "revoked": True}, f"{name} can no longer use this hub.")


@command("hub person", hidden=True)
def person() -> Result:
    """Succeed unless the call came from a task. `zero` asks this before it uses a pairing."""
    return Result({"person": True})


@command("folders", Effect.READ)
def folders(
    roots: Roots,
    folder: Annotated[
        str | None, Argument(help="List what is in this one. Default: the roots.")
    ] = None,
) -> Result:
    """List the folders in which another computer may start tasks here."""
    listing = roots.listing(folder or "")
    found = [os.path.join(listing.path, name) for name in listing.folders]
    return Result(
        {"path": listing.path or None, "folders": found},
        "\n".join(found)
        or ("It has no folders." if folder else "None. Add a workspace, or set `remote.roots`."),
    )


def only_here(caller: Caller) -> None:
    if caller.remote:
        raise NotAllowed(
            "Who may reach a hub, and where, is set only on its own computer.", "Run this there."
        )


def _url(config: Config, remote_port: RemotePort) -> tuple[str, bool]:
    """Where the hub listens, and whether only this machine can reach that."""
    from zero_hub.relay.computers import is_loopback

    if remote_port.port is None:
        raise remote_port.problem or ZeroError(
            "The hub is not listening.", "Run `zero hub listen` first.", code="not_listening"
        )
    settings = config.core.remote
    host = socket.gethostname() if settings.host in ("0.0.0.0", "::") else settings.host
    address = f"[{host}]" if ":" in host else host
    url = f"{'ws' if settings.plain else 'wss'}://{address}:{remote_port.port.number}"
    return url, is_loopback(settings.host) and not settings.plain
