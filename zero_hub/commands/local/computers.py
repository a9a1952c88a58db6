"""Pairing with other computers. These run on the caller's side, which keeps the tokens."""

import asyncio
import fcntl
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from zero_hub.api import (
    Argument,
    Caller,
    Command,
    InvalidInput,
    Result,
    ZeroError,
    columns,
    command,
    hookimpl,
)
from zero_hub.cli.output import ERRORS
from zero_hub.files import replace_file
from zero_hub.relay import computer_status, connection, remote
from zero_hub.relay.computers import LOCAL, TOKEN, URL, Computer, PairedComputers
from zero_hub.relay.home import Home

Name = Annotated[str, Argument(help="Your name for it, as --computer will take it.")]


@command("computer add")
async def add(
    caller: Caller,
    name: Name,
    url: Annotated[str, Argument(help="As `zero hub pair` printed it there.")] = "",
) -> Result:
    """Pair with another computer's hub. The token is typed, piped in or taken from ZERO_TOKEN."""
    from zero_hub.relay.wss import RemoteChannel

    if name == LOCAL or not re.fullmatch(r"\w[\w.-]{0,62}", name):
        raise InvalidInput(
            f"A computer's name is one word, other than `{LOCAL}`, of 63 characters at most.",
            "Use letters, digits, dots and dashes.",
        )
    url = url or caller.env.get(URL, "")
    with _as_person(caller) as home:
        Computer(name, url, "token")  # so that nobody pastes a token for a mistyped address
        token = caller.env.get(TOKEN) or await caller.prompt(f"Token for {name}: ", secret=True)
        computer = Computer(name, url, token)
        RemoteChannel(computer).close()
        with _editing(home) as known:
            known[name] = computer
    return Result(
        {"name": name, "url": computer.url, "fingerprint": computer.fingerprint or None},
        f"Paired with {name}. Try `zero tasks --computer {name}`.",
    )


@command("computer list")
async def list_(caller: Caller) -> Result:
    """List this computer and the paired ones, with how many asks wait on each."""
    env = dict(caller.env)
    with _as_person(caller) as home:
        paired = [None, *PairedComputers(home).read().values()]
    found = await asyncio.gather(
        *(asyncio.to_thread(computer_status.check, each, env) for each in paired)
    )
    rows = [
        (f.name, f.url or "-", "-" if f.asks is None else str(f.asks), f.problem) for f in found
    ]
    return Result(
        {"computers": found},
        columns([("NAME", "ADDRESS", "ASKS", ""), *rows])
        + ("\nPair with another through `zero computer add`." if len(rows) == 1 else ""),
    )


@command("computer remove")
def remove(caller: Caller, name: Name) -> Result:
    """Forget a computer and its token."""
    with _as_person(caller) as home, _editing(home) as known:
        del known[PairedComputers(home).find(name).name]
    return Result(
        {"name": name, "removed": True},
        f"Forgot {name}. To end the token too, run `zero hub revoke` there.",
    )


@contextmanager
def _as_person(caller: Caller) -> Iterator[Home]:
    """Refuse a task, and give the client's failures as a command's errors."""
    env = dict(caller.env)
    try:
        remote.require_person(env)
        yield Home.of(env)
    except connection.RelayError as failure:
        raise ERRORS.get(failure.json_exit, ZeroError)(str(failure), code=failure.code) from None


@contextmanager
def _editing(home: Home) -> Iterator[dict[str, Computer]]:
    pairings = PairedComputers(home)
    home.create()
    with open(f"{home.run}/computers.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        known = pairings.read()
        yield known
        stored = {name: {"url": each.url, "token": each.token} for name, each in known.items()}
        replace_file(Path(pairings.path), json.dumps(stored, indent=2).encode())


@hookimpl
def zero_commands() -> list[Command]:
    return [add, list_, remove]
