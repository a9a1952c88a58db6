"""A loopback server for a stand-in whose service takes POSTs and answers in JSON."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Answering:
    def __init__(self, tls=None):
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
                self.headers.method = self.command
                status, headers, data = answer(self.path, self.headers, body)
                sent = data if isinstance(data, bytes) else json.dumps(data).encode()
                self.send_response(status)
                usual = {"Content-Type": "application/json", "Content-Length": len(sent)}
                for name, value in (usual | {k.title(): v for k, v in headers.items()}).items():
                    self.send_header(name, str(value))
                with suppress(ConnectionError):  # the client may have given up a long poll
                    self.end_headers()
                    self.wfile.write(sent)

            do_GET = do_PUT = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(128)  # a hub may open many connections at once
        self.url = f"http://127.0.0.1:{self._server.server_port}/api/"
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
            self.url = self.url.replace("http://127.0.0.1", "https://localhost")
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, path, headers, body):
        """The status, the headers, and bytes or data for JSON. `headers.method` is the verb."""
        raise NotImplementedError

    def close(self):
        self._server.shutdown()
        self._server.server_close()
