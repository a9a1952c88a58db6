"""What a hub's process does to its store before it opens it."""

import contextlib
import os
import sqlite3
import time
from pathlib import Path

from zero_hub.api import ZeroError
from zero_hub.relay.home import Home
from zero_hub.store import health, ownership
from zero_hub.store.database import Store, migrations
from zero_hub.store.sqlite_file import is_behind


def prepare_store(home: Home) -> None:
    """Refuse a copy or an emptied store. Back up and migrate one that is behind."""
    store = Path(home.store)
    ownership.claim(home)
    if health.is_emptied(store):
        raise health.damaged(home, store, "it is empty")
    with contextlib.suppress(ZeroError, sqlite3.Error):  # opening the store reports a failure
        if is_behind(store, migrations()):
            # In a child, so that the hub never holds the libraries.
            if child := os.fork():
                os.waitpid(child, 0)
                return
            try:
                _back_up_and_migrate(home)
            finally:
                os._exit(0)


def _back_up_and_migrate(home: Home) -> None:
    from zero_hub.backups.backup import back_up_and_rotate

    if os.path.exists(home.store):
        try:
            back_up_and_rotate(home, "upgrade", time.time())
        except (ZeroError, OSError) as error:  # no hub at all would be the greater harm
            with contextlib.suppress(OSError), open(home.log, "a", encoding="utf-8") as log:
                print(f"No backup was made before migrating the store: {error}", file=log)
    Store(Path(home.store)).close()
