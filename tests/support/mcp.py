"""A bare MCP client, for what the official one will not send."""

import json
import queue
import threading


class Wire:
    def __init__(self, scratch, task=None, *options, **how):
        self.process = scratch.popen(
            "mcp", *options, env={"ZERO_TASK": task} if task else {}, **how
        )
        self._lines = queue.Queue()
        self._reader = threading.Thread(
            target=lambda: [*map(self._lines.put, self.process.stdout)], daemon=True
        )
        self._reader.start()
        self._count = 0

    def write(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def read(self):
        return json.loads(self._lines.get(timeout=60))

    def notify(self, method, /, **params):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}))

    def send(self, method, /, **params):
        self._count += 1
        self.write(
            json.dumps({"jsonrpc": "2.0", "id": self._count, "method": method, "params": params})
        )
        return self._count

    def request(self, method, /, **params):
        key = self.send(method, **params)
        reply = self.read()
        assert reply["id"] == key, reply
        return reply

    def begin(self, tool, /, **arguments):
        return self.send("tools/call", name=tool, arguments=arguments)

    def finish(self, key):
        """Whether the call failed, and its text."""
        reply = self.read()
        assert reply["id"] == key, reply
        return reply["result"]["isError"], reply["result"]["content"][0]["text"]

    def call(self, tool, /, **arguments):
        return self.finish(self.begin(tool, **arguments))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.stdin.close()
            self._reader.join()
            assert (self.process.wait(), self.process.stderr.read()) == (0, "")
