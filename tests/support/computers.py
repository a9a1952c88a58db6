"""Two computers on loopback, and a cable between them that can be pulled."""

import contextlib
import socket
import threading


def pair(laptop, hub, name="desk", *, through=None):
    """Have `hub` listen, pair `laptop` with it, and give the address and token."""
    url = hub.data("hub", "listen", "--host", "127.0.0.1", "--port", "0")["url"]
    token = hub.data("hub", "pair", "laptop")["token"]
    url = through.to(url) if through else url
    laptop.ok("computer", "add", name, url, stdin=token)
    return url, token


class Cable:
    """A TCP relay that records what the client sends."""

    def __init__(self):
        self.sent = bytearray()
        self.connections = 0
        self.deaf = False
        """Whether the hub's answers are dropped."""
        self._ends = []
        self._server = socket.create_server(("127.0.0.1", 0))

    def to(self, url):
        head, _, port = url.rpartition(":")
        threading.Thread(target=self._accept, args=[int(port)], daemon=True).start()
        return f"{head}:{self._server.getsockname()[1]}"

    def pull(self):
        ends, self._ends = self._ends, []
        for end in ends:
            _shut(end)

    def close(self):
        _shut(self._server)
        self._server.close()
        self.pull()

    def _accept(self, port):
        with contextlib.suppress(OSError):
            while True:
                near = self._server.accept()[0]
                far = socket.create_connection(("127.0.0.1", port))
                self._ends += [near, far]
                self.connections += 1
                for pump in ((near, far, True), (far, near, False)):
                    threading.Thread(target=self._pump, args=pump, daemon=True).start()

    def _pump(self, source, sink, outward):
        with source, contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if outward:
                    self.sent += data
                if outward or not self.deaf:
                    sink.sendall(data)
        _shut(sink)


def _shut(end):
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
