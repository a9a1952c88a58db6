"""A proxy on loopback that speaks SOCKS4, SOCKS5 and HTTP, and only ever connects to loopback."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class Proxy:
    def __init__(self):
        ports = self.ports = []

        class Handler(BaseRequestHandler):
            def handle(self):
                client, onward = self.request, b""
                first = client.recv(65536)
                if first[0] == 5:
                    client.sendall(b"\5\0")
                    port = int.from_bytes(client.recv(300)[-2:])
                    client.sendall(b"\5\0\0\1" + bytes(6))
                elif first[0] == 4:
                    port = int.from_bytes(first[2:4])
                    client.sendall((b"\0[" if first[8:].startswith(b"eve") else b"\0Z") + bytes(6))
                elif first.startswith(b"CONNECT"):
                    port = int(first.split()[1].rpartition(b":")[2])
                    client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    url = urlsplit(first.split()[1])
                    port, onward = url.port, first.replace(b"http://" + url.netloc, b"", 1)
                ports.append(port)
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
                    server.sendall(onward)
                    while True:
                        [ready, *_], _, _ = select.select([client, server], [], [])
                        if not (data := ready.recv(65536)):
                            return
                        (server if ready is client else client).sendall(data)

        self._server = ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self._server.daemon_threads = True
        self.address = f"127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
