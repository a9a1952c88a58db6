"""The real ntfy server on loopback, and what its app does."""

import json
import socket
import subprocess
import urllib.request

from tests.support.tools import program
from zero_hub.testing import wait_for

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class NtfyServer:
    def __init__(self, folder, *, private=False):
        folder.mkdir(parents=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.url, self.token = f"http://{address}", None
        self._folder, self._config, self._process = folder, folder / "server.yml", None
        settings = {
            "listen-http": address,
            "cache-file": str(folder / "cache.db"),
            "visitor-request-limit-exempt-hosts": "127.0.0.1",
        }
        if private:
            settings |= {"auth-file": str(folder / "auth.db"), "auth-default-access": "deny-all"}
        self._config.write_text(json.dumps(settings))
        self.start()
        if private:
            self.administer("user", "add", "--role=admin", "me")
            added = self.administer("token", "add", "me")
            self.token = next(word for word in added.split() if word.startswith("tk_"))

    def start(self):
        self._process = subprocess.Popen(
            [program("ntfy"), "serve", "--config", self._config],
            env={"HOME": str(self._folder)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        wait_for(self._is_up)

    def close(self):
        self._process.kill()
        self._process.wait()

    def administer(self, command, *argv):
        return subprocess.run(
            [program("ntfy"), command, "--config", self._config, *argv],
            env={"HOME": str(self._folder), "NTFY_PASSWORD": "a dummy"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=True,
        ).stdout

    def messages(self, topic):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        lines = self._fetch(f"{self.url}/{topic}/json?poll=1&since=all", None, headers)
        return [json.loads(line) for line in lines.splitlines()]

    def message(self, topic, words):
        """Wait for a message with these words, and give the newest."""
        return wait_for(lambda: [m for m in self.messages(topic) if words in m["message"]])[-1]

    def tap(self, message, label):
        (action,) = [each for each in message["actions"] if each["label"] == label]
        assert action["url"].startswith(f"{self.url}/")
        self._fetch(action["url"], action["body"].encode(), action.get("headers", {}))

    def _fetch(self, url, body, headers):
        with _DIRECT.open(urllib.request.Request(url, body, headers), timeout=10) as answer:
            return answer.read()

    def _is_up(self):
        try:
            return self._fetch(f"{self.url}/v1/health", None, {})
        except OSError:
            return None
