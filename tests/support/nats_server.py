"""A real nats-server on loopback."""

import asyncio
import subprocess

import nats

from tests.support.tools import program
from zero_hub.follows.poller import Poller
from zero_hub.testing import wait_for


class NatsServer:
    def __init__(self, folder, *options, jetstream=True):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._options = [*map(str, options), *(["-js", "-sd", str(folder)] * jetstream)]
        self._port = -1
        self._process = None

    @property
    def url(self):
        return f"nats://127.0.0.1:{self._port}"

    def start(self):
        """On a free port the first time, and on the same one after that."""
        argv = [program("nats-server"), "-a", "127.0.0.1", "-p", str(self._port), *self._options]
        log = self._folder / "log"
        with log.open("w") as output:
            self._process = subprocess.Popen(argv, env={}, stdout=output, stderr=output)
        wait_for(lambda: "Server is ready" in log.read_text())
        self._port = int(log.read_text().split("connections on 127.0.0.1:")[1].split()[0])
        return self

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def client(self, work):
        """Run `await work(connection)`, as another program of the team would."""

        async def run():
            async with await nats.connect(self.url, allow_reconnect=False) as connection:
                return await work(connection)

        return asyncio.run(run())

    def hurry(self, pool, seconds=1):
        """Make a pool whose unacknowledged jobs are offered again soon, as an operator can."""

        async def make(connection):
            jetstream, stream = connection.jetstream(), "zero_default_pools"
            await jetstream.add_stream(
                name=stream, subjects=["zero.default.pool.*"], retention="workqueue"
            )
            subject = f"zero.default.pool.{pool}"
            await jetstream.add_consumer(
                stream, durable_name=pool, filter_subject=subject, ack_wait=seconds
            )

        self.client(make)


def join(scratch, server, computer, pool=None, **more):
    """Put a hub in the team, and with `pool` (its settings) in the pool `ci`."""
    if pool is not None:
        scratch.ok("workspaces", "add", "--name", "api")
        more["pools"] = {"ci": {"workspace": "api", **pool}}
    scratch.configure(nats={"url": server.url, "computer": computer, **more})
    scratch.ok("hub", "start")
    return scratch


def free(scratch):
    """How many hubs wait for a job."""
    reply = scratch.zero("team", "--json")
    return sum(pool["free"] for pool in reply.envelope["data"]["pools"]) if not reply.code else 0


def in_team(hub, server, **more):
    """Join, and wait until the hub hears and passes on hints."""
    join(hub, server, "any", **more)
    wait_for(lambda: hub.inside(lambda services: services[Poller].observed))
    return hub
