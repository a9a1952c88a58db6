"""A web server on loopback, for a source to read or a notifier to post to."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Website:
    """It sends ETags and honours them. `statuses` has the status of each answer so far.

    A path that it serves also takes a POST, and `posted` has the body of each.
    """

    def __init__(self) -> None:
        self.statuses: list[int] = []
        self.posted: list[str] = []
        self._pages: dict[str, object] = {}
        self._down = False
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, tag, body = site._answer(self.path, self.headers["If-None-Match"])
                site.statuses.append(status)
                self.send_response(status)
                self.send_header("ETag", tag)
                self.end_headers()
                self.wfile.write(body)

            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"] or 0))
                if site._answer(self.path, None)[0] == 200:
                    site.posted.append(body.decode())
                self.do_GET()

            def log_message(self, format: str, *args: object) -> None:
                return

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def serve(self, path: str, content: object) -> str:
        """Give a URL that serves text, or anything else as JSON as it stands at each request."""
        self._pages[path] = content
        return f"http://127.0.0.1:{self._server.server_port}{path}"

    @contextmanager
    def outage(self) -> Iterator[None]:
        """Answer everything with 503."""
        self._down = True
        try:
            yield
        finally:
            self._down = False

    def close(self) -> None:
        """Stop serving. The fixture does this for you."""
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path: str, known: str | None) -> tuple[int, str, bytes]:
        if self._down or path not in self._pages:
            return 503 if self._down else 404, '""', b""
        content = self._pages[path]
        body = (content if isinstance(content, str) else json.dumps(content)).encode()
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        return (304, tag, b"") if tag == known else (200, tag, body)
