"""A proxy in front of the real Gitea's API.

Gitea stops a write halfway when its client dies: a pull request then gets no checks, or a merge
closes no issue. Through this, a request that has arrived is carried out whole.
"""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_NOT_RELAYED = ("content-length", "transfer-encoding", "connection", "accept-encoding")


class GiteaRelay(ThreadingHTTPServer):
    def __init__(self, gitea, intercept=lambda method, path, headers: None):
        """`intercept` may give a status, headers and a body in place of Gitea's."""
        super().__init__(("127.0.0.1", 0), _Relay)
        self._gitea, self._intercept = gitea, intercept
        self.api_url = f"http://127.0.0.1:{self.server_port}/api/v1"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def answer(self, method, path, headers, body):
        if canned := self._intercept(method, path, headers):
            return canned
        headers = {name: value for name, value in headers.items() if name != "host"}
        answer = self._gitea.http.request(method, path, headers=headers, content=body)
        return answer.status_code, answer.headers, answer.content


class _Relay(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        asked = self.server.answer(self.command, self.path, _relayed(self.headers), body)
        status, headers, content = asked
        with suppress(ConnectionError):  # the hub has stopped
            self.send_response_only(status)
            for name, value in {**_relayed(headers), "content-length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET


def _relayed(headers):
    return {k.lower(): v for k, v in headers.items() if k.lower() not in _NOT_RELAYED}
