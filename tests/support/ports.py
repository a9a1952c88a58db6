"""Loopback ports for programs that cannot pick their own."""

import socket


def reserved_port():
    """A free port that the system gives to nobody else for a while.

    A connection that the server's side closes first leaves it in TIME_WAIT. A server that asks
    for it by number with SO_REUSEADDR, as asyncio and node do, still gets it.
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()):
            server.accept()[0].close()
        return server.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
