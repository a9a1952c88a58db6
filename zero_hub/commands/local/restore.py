"""Restoring a backup, which must work when no hub can start."""

import os
import sqlite3
import time
from typing import Annotated

from zero_hub.api import (
    Argument,
    Caller,
    Command,
    NotAllowed,
    Result,
    ZeroError,
    command,
    hookimpl,
    one_line,
)
from zero_hub.backups.restore import restore, staged
from zero_hub.relay.calls import CapturedTerminal, call
from zero_hub.relay.home import Home
from zero_hub.relay.hub_process import try_lock

_STOP_TRIES = 10


@command("hub restore")
def restore_backup(
    caller: Caller,
    folder: Annotated[str, Argument(help="A backup, or a copy of a home.")],
) -> Result:
    """Stop the hub, and put a backup's store, settings and plugins' data into the home.

    What they replace is kept in the home's backups/. Worktrees and tokens stay as they are.
    """
    if caller.env.get("ZERO_TASK"):
        raise NotAllowed("Only the person may restore a backup.")
    home, source = Home.of(dict(caller.env)), Home(str(caller.path(folder)))
    try:
        home.create()
        with staged(source, home) as draft:
            lock = _stop_and_lock(home)
            try:
                kept, missing = restore(source, draft, home)
            finally:
                os.close(lock)
    except (OSError, sqlite3.Error) as error:
        raise ZeroError(
            f"Cannot restore {source.root}: {one_line(str(error))}.", "Fix that, and run it again."
        ) from None
    lacks = f"Backups hold no secrets, so set these again: {', '.join(missing)}."
    return Result(
        {"home": home.root, "replaced": kept, "missingSettings": missing},
        f"Restored {source.root} into {home.root}. What it replaced is in {kept}.\n"
        "The hub starts with the next command, and goes on from the time of the backup.",
        warnings=[lacks] if missing else [],
    )


def _stop_and_lock(home: Home) -> int:
    """Another program's call may start the hub again before we have the lock."""
    for _ in range(_STOP_TRIES):
        stopped = call(["hub", "stop"], CapturedTerminal({"ZERO_HOME": home.root}, "/"))
        if stopped.code:
            raise ZeroError(stopped.stderr.removeprefix("zero: ").strip(), "Nothing was changed.")
        if (lock := try_lock(home)) is not None:
            return lock
        time.sleep(0.1)
    raise ZeroError("The hub keeps starting again.", "Close what calls `zero`, and try again.")


@hookimpl
def zero_commands() -> list[Command]:
    return [restore_backup]
