"""`python -m zero_hub.daemon.preflight` says why a hub of this installation could not start.

A running hub has its successor's Python run this, so the module's name cannot change.
"""

import os
from pathlib import Path

from zero_hub.api import ZeroError
from zero_hub.config.schema import CoreSettings
from zero_hub.daemon import wiring
from zero_hub.host.loader import available, load_all
from zero_hub.host.secrets import Secrets
from zero_hub.relay.home import Home
from zero_hub.store import health
from zero_hub.store.database import migrations
from zero_hub.store.sqlite_file import is_behind


def main() -> None:
    home, code = Home.of(dict(os.environ)), 0
    try:
        wiring.load_config(home, load_all(available(home), CoreSettings.__struct_fields__))
        Secrets(Path(home.data, "tokens.json"), {}, {})
        if health.is_emptied(Path(home.store)):
            raise health.damaged(home, home.store, "it is empty")
        is_behind(Path(home.store), migrations())
    except ZeroError as error:
        print(" ".join(str(error).splitlines()), flush=True)
        code = 1
    os._exit(code)  # a plugin's thread must not hold the process


if __name__ == "__main__":
    main()
