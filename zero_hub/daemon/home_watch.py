"""Notices when the running hub's socket or store is taken from under it."""

import asyncio
import logging
from pathlib import Path

from zero_hub.daemon.calls.socket_server import SocketServer
from zero_hub.files import inode
from zero_hub.lifecycle import Lifecycle
from zero_hub.relay.home import Home
from zero_hub.store.health import is_emptied

log = logging.getLogger(__name__)
_ROUND_SECONDS = 2


class HomeWatch:
    def __init__(self, home: Home, socket_server: SocketServer, lifecycle: Lifecycle) -> None:
        self._home = home
        self._socket_server = socket_server
        self._lifecycle = lifecycle
        self._store = inode(home.store)

    async def run(self) -> None:
        store = Path(self._home.store)
        while inode(self._home.store) == self._store and not is_emptied(store):
            if not self._socket_server.reachable():
                log.warning("%s was removed, so it is made again", self._home.socket)
                self._home.create()
                await self._socket_server.open()
            await asyncio.sleep(_ROUND_SECONDS)
        # Whatever it acknowledged from here on would go into a file that no hub will open.
        log.error("stopping, because %s was removed, moved, emptied or replaced", store)
        self._lifecycle.stop()
